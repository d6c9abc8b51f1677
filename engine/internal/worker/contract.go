package worker

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
	"sync"
	"time"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// UnknownVersion is the version of a build that was made without its commit.
const UnknownVersion = "unknown commit"

// Contract holds all that the parent and its workers must agree on, with the variables that the workers get.
type Contract struct {
	machine.Choice
	// Grace, if set, is how long past its deadline a handler that keeps its own time may take to say so.
	Grace time.Duration

	// handlers and handlerIndex give each handler the number by which a request names it.
	handlers     []ops.Handler
	handlerIndex map[ops.Handler]int
	// fingerprint differs between programs that would misread each other.
	fingerprint func() uint64
	otherBuilds otherBuilds
}

// NewContract numbers the handlers of the ops and of the back ends.
func NewContract(choice machine.Choice, list []ops.Op) *Contract {
	c := &Contract{Choice: choice, handlerIndex: map[ops.Handler]int{}}
	c.fingerprint = sync.OnceValue(c.hashSignatures)
	c.addHandlers(choice.Handlers()...)
	for _, op := range grammar.ControlOps {
		c.addHandlers(op.Handler)
		c.addHandlers(op.Parts...)
	}
	for _, op := range list {
		c.addHandlers(op)
		c.addHandlers(op.Declaration().Parts...)
	}
	return c
}

func (c *Contract) addHandlers(handlers ...ops.Handler) {
	for _, h := range handlers {
		c.handlerIndex[h] = len(c.handlers)
		c.handlers = append(c.handlers, h)
	}
}

// hashSignatures digests the names of the handlers, and the shape of every type that gob carries for them.
func (c *Contract) hashSignatures() uint64 {
	hash := fnv.New64a()
	seen := map[reflect.Type]bool{}
	writeShape(hash, reflect.TypeFor[Request](), seen)
	writeShape(hash, reflect.TypeFor[Reply](), seen)
	for _, h := range c.handlers {
		signature := h.Signature()
		_, _ = io.WriteString(hash, signature.Name)
		writeShape(hash, signature.Args, seen)
		writeShape(hash, signature.Result, seen)
	}
	return hash.Sum64()
}

// writeShape writes a type's kind, and the shapes of its parts unless the type has been seen.
func writeShape(hash io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	_, _ = io.WriteString(hash, t.Kind().String())
	if seen[t] {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if field := t.Field(i); field.IsExported() {
				_, _ = io.WriteString(hash, field.Name)
				writeShape(hash, field.Type, seen)
			}
		}
	case reflect.Slice, reflect.Array, reflect.Pointer, reflect.Map:
		writeShape(hash, t.Elem(), seen)
	}
}

// checkGreeting says why a worker cannot serve this program, or gives nil.
func (c *Contract) checkGreeting(g greeting) error {
	bothKnown := g.Version != UnknownVersion && c.Version != UnknownVersion
	otherVersion := bothKnown && g.Version != c.Version
	if otherVersion || g.Fingerprint != c.fingerprint() {
		return fmt.Errorf("it is another version of the runner (%q, and this is %q) or has other ops: "+
			"build and install both from one source", g.Version, c.Version)
	}
	if g.Error != "" {
		return errors.New(g.Error)
	}
	return nil
}
