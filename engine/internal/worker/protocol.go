// Package worker runs handlers in other processes: both ends of the protocol,
// the table of what a case holds, and the pool that reuses processes.
//
// The parent writes one line of JSON, a hello. The worker answers with a line
// that holds the marker and a greeting, after any text that a launcher printed.
// Hellos that only ask where the worker is may come before that.
// From then on both speak gob: a request, followed by a handler's arguments,
// and a reply, followed by the result if there was no error. Before its
// reply the worker may ask questions, for a piece of a file or the time left.
package worker

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"net/netip"
	"reflect"
	"sync"
	"time"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/native/network"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Command is the argument that makes the program a worker.
const Command = "worker"

const marker = "runner-worker-ready "

// hello is what a worker must know before it loads a library.
type hello struct {
	Settings ops.Settings
	// Env holds nil for a variable to unset.
	Env map[string]*string
	// Inherited holds the variables to set unless Env or the launcher has.
	Inherited map[string]string

	// Locate asks only where the worker is, with its routes to Destinations. Another hello follows the greeting.
	Locate       bool
	Destinations []netip.Addr
}

type greeting struct {
	Version     string
	Fingerprint uint64
	// PID is the worker's own, which under a back end's wrapper is not the process that was started.
	PID int
	// BuildFor names the back end for which the worker has become another build of the program, or is "".
	BuildFor string
	// Error is why the worker could not start.
	Error string
	// Place answers a hello with Locate.
	Place network.Place `json:",omitzero"`
}

// Verb is what a request asks for.
type Verb uint8

// The verbs.
const (
	// Handle runs a handler.
	Handle Verb = iota
	// EndRound releases what a round made: the handles above Mark.
	EndRound
	// Settle waits for the open requests.
	Settle
	// Drain drains the original Draining, and its copies.
	Drain
	// EndCase releases everything.
	EndCase
	// Audit looks for failures that no step has seen, and releases nothing.
	Audit
	// Ping only shows that the worker lives.
	Ping
	// CheckWatches adds the damage that [ops.Watch] finds to [Reply.IfLost].
	// It touches no request, so the worker's peers cannot tell that it was asked.
	CheckWatches
	// Kill, Stop and Exit are done to the worker by itself, so they reach it through any launcher.
	Kill
	Stop
	Exit
)

// Request is the header of one call.
type Request struct {
	Verb    Verb
	Handler int
	// Limit is the time that the call may take.
	Limit time.Duration
	Seed  uint64
	// Proc is the worker's name in the case; LastID is the newest handle given out under that name.
	Proc         string
	LastID, Mark uint64
	// Site stands for the step, and comes back if a resource that it made fails later.
	Site int
	// Lane is the path of the parallel item that asks. A round ends only what its own lane, and those within it, have made.
	Lane string
	// Originals are those that the step takes and the worker has not been sent; Ended, those of which it may now drop its copies.
	Originals []Original
	Ended     []ops.Handle
	// Draining is the original that the verb Drain is about.
	Draining ops.Handle
	// Waits has the verb Audit wait for the open requests.
	Waits bool
}

// Reply is the header of the answer.
type Reply struct {
	// Question, if set, is all that this holds: the reply is still to come.
	Question *question
	Error    *ops.Error
	// Site is that of the step whose resource failed to settle or to be released.
	Site int
	// Faults holds the failures of resources beyond Error.
	Faults []Fault
	// IfLost holds the failures that stand if the worker ends before its next reply.
	IfLost []Fault
	// Stale is the handle behind an error with that code.
	Stale    uint64
	LastID   uint64
	Elapsed  time.Duration
	Emulated bool
	// Unfit says that something could not be released, so the worker must not serve another case.
	Unfit bool
	// Originals and Ended tell of the [ops.Portable] resources that the call has made and released.
	Originals []Original
	Ended     []ops.Handle
	// Loaded holds the versions of the libraries that were loaded since the last reply, by back end.
	Loaded map[string]string
}

// UnknownVersion is that of a build made without its commit.
const UnknownVersion = "unknown commit"

// Program is what both ends must agree on, with the variables that its workers get.
type Program struct {
	machine.Choice
	// Grace, if set, is how long past its deadline a handler that keeps its own time may take to say so.
	Grace time.Duration

	handlers []ops.Handler
	index    map[ops.Handler]int
	// fingerprint differs between programs that would misread each other.
	fingerprint func() uint64
	otherBuild  otherBuild
}

// NewProgram numbers the handlers of the ops and of the back ends.
func NewProgram(choice machine.Choice, list []ops.Op) *Program {
	p := &Program{Choice: choice, index: map[ops.Handler]int{}}
	p.fingerprint = sync.OnceValue(p.hashSignatures)
	p.add(choice.Handlers()...)
	for _, op := range grammar.ControlOps {
		p.add(op.Handler)
	}
	for _, op := range list {
		p.add(op)
		p.add(op.Declaration().Parts...)
	}
	return p
}

func (p *Program) add(handlers ...ops.Handler) {
	for _, h := range handlers {
		p.index[h] = len(p.handlers)
		p.handlers = append(p.handlers, h)
	}
}

func (p *Program) hashSignatures() uint64 {
	hash, seen := fnv.New64a(), map[reflect.Type]bool{}
	outline(hash, reflect.TypeFor[Request](), seen)
	outline(hash, reflect.TypeFor[Reply](), seen)
	for _, h := range p.handlers {
		signature := h.Signature()
		_, _ = io.WriteString(hash, signature.Name)
		outline(hash, signature.Args, seen)
		outline(hash, signature.Result, seen)
	}
	return hash.Sum64()
}

func outline(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	_, _ = io.WriteString(w, t.Kind().String())
	if seen[t] {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if field := t.Field(i); field.IsExported() {
				_, _ = io.WriteString(w, field.Name)
				outline(w, field.Type, seen)
			}
		}
	case reflect.Slice, reflect.Array, reflect.Pointer, reflect.Map:
		outline(w, t.Elem(), seen)
	}
}

// accepts says why a worker cannot serve this program. A build made without its commit has no version to compare.
func (p *Program) accepts(g greeting) error {
	switch {
	case g.Fingerprint != p.fingerprint() || g.Version != p.Version && g.Version != UnknownVersion && p.Version != UnknownVersion:
		return fmt.Errorf("it is another version of the runner (%q, and this is %q) or has other ops: build and install both from one source", g.Version, p.Version)
	case g.Error != "":
		return errors.New(g.Error)
	default:
		return nil
	}
}
