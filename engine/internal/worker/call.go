package worker

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime/debug"
	"sync"
	"time"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// call is the [ops.Call] of a worker. One value serves all its requests in turn.
type call struct {
	backends *machine.Set
	settings ops.Settings
	table    *table
	layouts  layouts
	// device and installs are nil until a handler asks for them.
	device   device.Device
	installs []ops.Install

	// The fields of this group belong to the request that is being answered.
	request Request
	reply   Reply
	seeds   rand.PCG

	// asking guards the protocol's streams and the fields below, since any goroutine of a handler may
	// ask the parent a question. The server holds it between requests, so it is free only during a request.
	asking   sync.Mutex
	ask      func(q question, data []byte) (response, error)
	deadline time.Time
	// overdue says that the parent has confirmed that the deadline has passed.
	overdue bool
}

// begin readies the call for a request.
func (c *call) begin(request Request) {
	c.request = request
	c.reply = Reply{LastID: request.LastID}
	c.deadline = time.Now().Add(request.Limit)
	c.overdue = false
	c.seeds.Seed(request.Seed, ^request.Seed)
	c.table.receive(request)
}

// These methods implement [ops.Call].

func (c *call) Settings() ops.Settings       { return c.settings }
func (c *call) MarkEmulated()                { c.reply.Emulated = true }
func (c *call) ServeNoLaterCase()            { c.reply.Unfit = true }
func (c *call) Note(n ops.Note)              { c.reply.Notes = append(c.reply.Notes, n) }
func (c *call) Seed() uint64                 { return c.seeds.Uint64() }
func (c *call) SetElapsed(d time.Duration)   { c.reply.Elapsed = d }
func (c *call) Release(r ops.Resource) error { return c.table.release(r) }

// Installs implements [ops.Call].
func (c *call) Installs() []ops.Install {
	if c.installs == nil {
		c.installs = c.backends.Installs(c.settings)
		for i, install := range c.installs {
			c.installs[i].NoteProgram = func() {
				c.reply.LoadedByPrograms = append(c.reply.LoadedByPrograms, install.Backend.Name)
			}
		}
	}
	return c.installs
}

// Device implements [ops.Call].
func (c *call) Device() (device.Device, error) {
	if c.device == nil {
		opened, err := c.backends.OpenDevice(c.settings)
		if err != nil {
			return nil, err
		}
		c.device = opened
	}
	if c.device.Emulated() {
		c.MarkEmulated()
	}
	return c.device, nil
}

// Register implements [ops.Call]. A resource that is held already keeps its handle.
func (c *call) Register(r ops.Resource, l ops.Lifetime) ops.Handle {
	if e, held := c.table.byResource[r]; held {
		return c.handleOf(e)
	}
	e := c.hold(r, l)
	handle := c.handleOf(e)
	if portable, isPortable := r.(ops.Portable); isPortable {
		e.original = handle
		original := Original{Handle: handle, Description: portable.Describe()}
		for _, life := range e.Outer() {
			original.Within = append(original.Within, c.handleOf(entryOf(life)))
		}
		if link, isLinking := r.(ops.Linking); isLinking {
			original.Ends = link.Ends()
		}
		c.reply.Originals = append(c.reply.Originals, original)
	}
	return handle
}

func (c *call) handleOf(e *entry) ops.Handle {
	return ops.Handle{Proc: c.request.Proc, ID: e.id, Kind: e.resource.Kind()}
}

// hold puts a resource into the table, under the next id.
func (c *call) hold(r ops.Resource, l ops.Lifetime) *entry {
	c.reply.LastID++
	c.table.add(c.reply.LastID, c.request.Site, r, l)
	e := c.table.byResource[r]
	e.lane = c.request.Lane
	return e
}

// await calls wait with the deadline. If wait times out and a pause of the run has moved the deadline, it waits again.
func (c *call) await(wait func(deadline time.Time) (*entry, error)) (*entry, error) {
	for {
		deadline := c.Deadline()
		culprit, err := wait(deadline)
		timedOut := err != nil && ops.Classify(err).Code == ops.Timeout
		if !timedOut || !c.Deadline().After(deadline) {
			return culprit, err
		}
	}
}

// handle runs a handler between the Enter and Leave of its resources. args is a pointer.
func (c *call) handle(h ops.Handler, args reflect.Value) (result any, err error) {
	defer exitOnPanic()
	var taken []*entry
	if err := c.bind(args.Elem(), c.layouts.of(args.Type().Elem()), &taken); err != nil {
		return nil, err
	}
	for _, e := range taken {
		bracketed, isBracketed := e.resource.(ops.Bracketed)
		if !isBracketed {
			continue
		}
		if err := bracketed.Enter(); err != nil {
			return nil, err
		}
		defer func() {
			if e.released {
				return
			}
			leaveErr := bracketed.Leave()
			if err == nil {
				err = leaveErr
			}
		}()
	}

	start := time.Now()
	result, err = h.Handle(c, args.Interface())
	// The handler may have measured itself, with SetElapsed.
	if c.reply.Elapsed == 0 {
		c.reply.Elapsed = time.Since(start)
	}
	return result, err
}

// exitOnPanic is deferred. It ends the process with the Go runtime's words and status, which [Process.Death] reads.
func exitOnPanic() {
	if cause := recover(); cause != nil {
		fmt.Fprintf(os.Stderr, "%s\npanic: %v\n", debug.Stack(), cause)
		os.Exit(goFatalStatus)
	}
}
