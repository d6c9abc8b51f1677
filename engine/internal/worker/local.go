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
	c := &call{table: newTable(), layouts: layouts{}, request: Request{Proc: proc}}
	return Table{call: c}
}

// Register is as in [ops.Call].
func (t Table) Register(r ops.Resource, l ops.Lifetime) ops.Handle { return t.call.Register(r, l) }

// Release is as in [ops.Call].
func (t Table) Release(r ops.Resource) error { return t.call.Release(r) }

// ForceRelease is as in [ops.Call].
func (t Table) ForceRelease(r ops.Resource) error { return t.call.ForceRelease(r) }

// Ends is as in [ops.Coordinator].
func (t Table) Ends(link ops.Handle) []ops.Handle {
	if e := t.call.table.byID[link.ID]; e != nil {
		return e.resource.(ops.Linking).Ends()
	}
	return nil
}

// Handle runs a handler as a worker does, with c as its call. args is a pointer.
func (t Table) Handle(c ops.Call, h ops.Handler, args any) (any, error) {
	t.deliverNews()
	return t.call.handle(handlerWithCall{Handler: h, call: c}, reflect.ValueOf(args))
}

// deliverNews does the runner's part: it tells the table which of its own originals are new, and which have ended.
func (t Table) deliverNews() {
	t.call.table.receive(Request{Originals: t.call.reply.Originals})
	t.call.table.receive(Request{Ended: t.call.table.ended})
	t.call.reply.Originals = nil
	t.call.table.ended = nil
}

// End releases everything, as the end of a case does.
func (t Table) End() error {
	releasedAll, _, err := t.call.table.endCase()
	if err == nil && !releasedAll {
		return errors.New("an activity could not be stopped")
	}
	return err
}

// handlerWithCall gives a handler a test's own call in place of the worker's.
type handlerWithCall struct {
	ops.Handler
	call ops.Call
}

func (h handlerWithCall) Handle(_ ops.Call, args any) (any, error) {
	return h.Handler.Handle(h.call, args)
}
