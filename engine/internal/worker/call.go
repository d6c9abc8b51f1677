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
	device   device.Device
	layouts  layouts
	// installs is nil until a handler asks for it.
	installs []ops.Install

	request Request
	reply   Reply
	seeds   rand.PCG

	// asking guards the protocol's streams and the fields below. The server holds it between requests.
	asking   sync.Mutex
	ask      func(q question, data []byte) (response, error)
	deadline time.Time
	// overdue says that the parent has confirmed the deadline.
	overdue bool
}

func (c *call) Settings() ops.Settings       { return c.settings }
func (c *call) MarkEmulated()                { c.reply.Emulated = true }
func (c *call) ServeNoLaterCase()            { c.reply.Unfit = true }
func (c *call) Seed() uint64                 { return c.seeds.Uint64() }
func (c *call) SetElapsed(d time.Duration)   { c.reply.Elapsed = d }
func (c *call) Release(r ops.Resource) error { return c.table.release(r) }

func (c *call) Installs() []ops.Install {
	if c.installs == nil {
		c.installs = c.backends.Installs(c.settings)
	}
	return c.installs
}

func (c *call) Device() (device.Device, error) {
	if c.device == nil {
		opened, err := c.backends.OpenDevice(c.settings)
		if err != nil {
			return nil, err
		}
		c.device = opened
	}
	c.reply.Emulated = c.reply.Emulated || c.device.Emulated()
	return c.device, nil
}

func (c *call) Register(r ops.Resource, l ops.Lifetime) ops.Handle {
	e, held := c.table.byResource[r]
	if !held {
		e = c.hold(r, l)
	}
	handle := ops.Handle{Proc: c.request.Proc, ID: e.id, Kind: r.Kind()}
	if portable, ok := r.(ops.Portable); ok && !held {
		e.original, c.reply.Originals = handle, append(c.reply.Originals, Original{handle, portable.Describe()})
	}
	return handle
}

func (c *call) hold(r ops.Resource, l ops.Lifetime) *entry {
	c.reply.LastID++
	c.table.add(c.reply.LastID, c.request.Site, r, l)
	e := c.table.byResource[r]
	e.lane = c.request.Lane
	return e
}

func (c *call) begin(request Request) {
	c.request, c.reply = request, Reply{LastID: request.LastID}
	c.deadline, c.overdue = time.Now().Add(request.Limit), false
	c.seeds.Seed(request.Seed, ^request.Seed)
	c.table.receive(request)
}

// await calls wait, and does so again if the deadline has moved meanwhile.
func (c *call) await(wait func(deadline time.Time) (*entry, error)) (*entry, error) {
	for {
		deadline := c.Deadline()
		failed, err := wait(deadline)
		if err == nil || ops.Classify(err).Code != ops.Timeout || !c.Deadline().After(deadline) {
			return failed, err
		}
	}
}

// handle runs a handler between the Enter and Leave of its resources.
func (c *call) handle(h ops.Handler, args reflect.Value) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "%s\npanic: %v\n", debug.Stack(), cause)
			os.Exit(2)
		}
	}()
	var taken []*entry
	if err := c.bind(args.Elem(), c.layouts.of(args.Type().Elem()), &taken); err != nil {
		return nil, err
	}
	for _, e := range taken {
		bracketed, ok := e.resource.(ops.Bracketed)
		if !ok {
			continue
		}
		if err := bracketed.Enter(); err != nil {
			return nil, err
		}
		defer func() {
			if e.released {
				return
			}
			if leaveErr := bracketed.Leave(); err == nil {
				err = leaveErr
			}
		}()
	}
	start := time.Now()
	result, err = h.Handle(c, args.Interface())
	if c.reply.Elapsed == 0 {
		c.reply.Elapsed = time.Since(start)
	}
	return result, err
}

// bind gives each Ref in v its resource, and each Stream its reader.
func (c *call) bind(v reflect.Value, l *layout, taken *[]*entry) error {
	switch {
	case l == nil:
	case l.reference:
		return c.bindRef(v.Addr().Interface().(ops.Reference), taken)
	case l.stream:
		if stream := v.Addr().Interface().(*ops.Stream); stream.ID != 0 {
			stream.Bind(remoteFile{c, stream.ID})
		}
	case l.item != nil:
		for i := range v.Len() {
			if err := c.bind(v.Index(i), l.item, taken); err != nil {
				return err
			}
		}
	default:
		for _, field := range l.fields {
			if err := c.bind(v.Field(field.index), field.layout, taken); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *call) bindRef(ref ops.Reference, taken *[]*entry) error {
	handle := *ref.Target()
	if blank := ops.BlankCopy(ref); blank != nil && handle.ID != 0 {
		return c.bindCopy(ref, blank)
	} else if handle.ID == 0 || handle.Proc != c.request.Proc {
		return nil // It was left out, or is for the other end of a coordinated op.
	}
	e := c.table.byID[handle.ID]
	if e == nil {
		c.reply.Stale = handle.ID
		return ops.Errorf(ops.Stale, "the %s has been freed, closed or outgrown", handle.Kind)
	}
	if !ref.Bind(e.resource) {
		return ops.Mistakef("", "a %s cannot be used here", handle.Kind)
	}
	*taken = append(*taken, e)
	return nil
}
