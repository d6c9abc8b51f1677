package worker

import (
	"errors"
	"reflect"

	"scenariorunner/ops"
)

// Table is the part of a worker that keeps handles, with no process around it.
type Table struct{ call *call }

// NewTable gives an empty table for the named process.
func NewTable(proc string) Table {
	return Table{&call{table: newTable(), layouts: layouts{}, request: Request{Proc: proc}}}
}

// Register is as in [ops.Call].
func (t Table) Register(r ops.Resource, l ops.Lifetime) ops.Handle { return t.call.Register(r, l) }

// Release is as in [ops.Call].
func (t Table) Release(r ops.Resource) error { return t.call.Release(r) }

// ForceRelease is as in [ops.Call].
func (t Table) ForceRelease(r ops.Resource) error { return t.call.ForceRelease(r) }

// Handle runs a handler as a worker does, with c as its call. args is a pointer.
func (t Table) Handle(c ops.Call, h ops.Handler, args any) (any, error) {
	// The runner would tell it of its own originals.
	t.call.table.receive(Request{Originals: t.call.reply.Originals})
	t.call.table.receive(Request{Ended: t.call.table.ended})
	t.call.reply.Originals, t.call.table.ended = nil, nil
	return t.call.handle(withCall{h, c}, reflect.ValueOf(args))
}

// End releases everything, as the end of a case does.
func (t Table) End() error {
	whole, _, err := t.call.table.endCase()
	if err == nil && !whole {
		return errors.New("an activity could not be stopped")
	}
	return err
}

type withCall struct {
	ops.Handler
	call ops.Call
}

func (h withCall) Handle(_ ops.Call, args any) (any, error) { return h.Handler.Handle(h.call, args) }
