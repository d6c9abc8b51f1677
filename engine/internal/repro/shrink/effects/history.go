package effects

import (
	"cmp"
	"fmt"
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// History is a recorded run, read by the effects that its ops declare.
type History struct {
	// Events holds the recorded instances, in the order in which they ended.
	Events []*Event
	makers map[ops.Handle]*Event
}

// Event is an instance in a [History].
type Event struct {
	*plan.Instance
	// Index is its place in the history.
	Index int
	// Makes says that it gave a new handle.
	Makes bool
	// Message is the field that makes it one end of a message, or nil. Partners holds what may be the other end.
	Message  *grammar.Field
	Partners []*Event

	// awaited says that a later step has acted on what it made.
	awaited bool
	// near and far are the ends of the connection that it made, as far as they are known.
	near, far ops.Handle
	// shares leads towards the one event that stands for all whose handles reach the same things.
	shares *Event
}

// Of gives the history of a run.
func Of(p *plan.Plan) *History {
	h := &History{makers: map[ops.Handle]*Event{}}
	for s := range p.All() {
		for _, in := range s.Instances {
			if in.Order > 0 {
				h.Events = append(h.Events, &Event{Instance: in})
			}
		}
	}
	slices.SortFunc(h.Events, func(a, b *Event) int { return cmp.Compare(a.Order, b.Order) })
	var open []*Event
	for i, e := range h.Events {
		if e.Index = i; !e.Op.Control {
			open = h.pair(e, open)
			h.adopt(e)
		}
	}
	return h
}

// Maker gives the event that made a handle, or nil if the record has lost it.
func (h *History) Maker(use yamleval.Use) *Event { return h.makers[use.Object.Handle] }

// Shares reports whether the handles that two events made may reach the same data or connection. Either may be nil.
func (e *Event) Shares(other *Event) bool { return e.root() == other.root() }

func (e *Event) root() *Event {
	for e != nil && e.shares != nil {
		e = e.shares
	}
	return e
}

// Changes reports whether a step may change a handle that it takes. Unless its op says otherwise, it may.
func Changes(use yamleval.Use) bool { return !use.Field.Is("read") && !use.Field.Is("channel") }

// Undeclared reports whether the event may have done anything in its process: it has no handles, and its op says nothing of it.
func (e *Event) Undeclared() bool {
	return !e.Op.Control && e.Handles == nil && e.Op.Named().Field(grammar.Self) == nil &&
		!slices.ContainsFunc(e.Op.Args.Fields, func(f *grammar.Field) bool { return f.Is("setup") || f.Is("read") })
}

// Overwrites reports whether an event leaves nothing of what a buffer held: its op says so, or it gets a message of that size.
func (e *Event) Overwrites(buffer yamleval.Use) bool {
	fills := buffer.Field.Is("written") && buffer.Field.Form.Kind == grammar.Handle && len(e.Partners) == 1 && slices.ContainsFunc(e.Partners[0].Handles, func(sent yamleval.Use) bool {
		return slices.Contains(sent.Object.Kinds, ops.BufferKind) && sent.Object.Fields[bufferSize] == buffer.Object.Fields[bufferSize]
	})
	return e.Codes == nil && (fills || buffer.Field.Is("overwritten"))
}

// bufferSize is the field of an [ops.BufferResult] that holds its length.
const bufferSize = "size"

// adopt takes up the handles that an event made, and ties them to those that they reach.
func (h *History) adopt(e *Event) {
	for _, named := range e.Named {
		for _, object := range Objects(named) {
			if len(object.Kinds) > 0 && h.makers[object.Handle] == nil {
				h.makers[object.Handle], e.Makes = e, true
			}
		}
	}
	for _, use := range e.Handles {
		is := use.Field.Is
		if maker := h.Maker(use); maker != nil && Changes(use) {
			maker.awaited = true
		}
		if is("parent") {
			e.near = use.Object.Handle
		} else if is("peer") {
			e.far = use.Object.Handle
		}
		// What a step has finished writing is no part of its result.
		reaches := is("parent") || is("peer") || is("shared") || Changes(use) && (!is("written") || e.Traits().Posts)
		if other := h.Maker(use).root(); e.Makes && reaches && other != nil && other != e.root() {
			e.root().shares = other
		}
	}
}

// Objects gives the results in a value, each by what leads to it: "" for the value itself, ".pool", "[0]".
func Objects(result any) map[string]*exprvalue.Object {
	found := map[string]*exprvalue.Object{}
	add := func(step string, inner any) {
		for path, object := range Objects(inner) {
			found[step+path] = object
		}
	}
	switch v := result.(type) {
	case *exprvalue.Object:
		found[""] = v
		for name, field := range v.Fields {
			add("."+name, field)
		}
	case []any:
		for i, item := range v {
			add(fmt.Sprintf("[%d]", i), item)
		}
	}
	return found
}

// Open lists the messages that were posted, and that nothing has answered, waited for or given up.
func (h *History) Open() []*Event {
	return slices.DeleteFunc(slices.Clone(h.Events), func(e *Event) bool {
		return e.Message == nil || e.Partners != nil || e.Failed != nil || !e.Traits().Posts || e.awaited
	})
}

// MayEndBy reports whether a step that has not run may end an open message: it takes the
// request, as named says, or is the other end, or ends a connection or a process.
func (e *Event) MayEndBy(later *plan.Instance, named bool) bool {
	if other := (&Event{Instance: later, Message: MessageOf(later)}); other.Message != nil && other.Message.Is("sends") != e.Message.Is("sends") {
		return !later.Known() || keysAgree(e, other) && e.Message.Is("sends") || keysAgree(other, e) && other.Message.Is("sends")
	}
	return named || later.Op.Ends != nil || slices.ContainsFunc(later.Handles, func(use yamleval.Use) bool {
		return use.Field.Is("released") && use.Object != nil && !slices.Contains(use.Object.Kinds, ops.BufferKind)
	})
}

// MessageOf gives the argument that makes a step one end of a message, or nil.
func MessageOf(in *plan.Instance) *grammar.Field {
	for _, field := range in.Op.Args.Fields {
		given := !field.Form.Optional || in.Step.Args.Get(field.Name) != nil
		if given && (field.Is("sends") || field.Is("receives") || field.Is("peeks")) {
			return field
		}
	}
	return nil
}

// pair finds the other end of an event's message among the open ends, oldest first, and gives those that stay open.
func (h *History) pair(e *Event, open []*Event) []*Event {
	if e.Message = MessageOf(e.Instance); e.Message == nil {
		return open
	}
	for i, other := range open {
		send, receive := e, other
		if other.Message.Is("sends") {
			send, receive = other, e
		}
		from, to := h.ends(send)
		at, awaited := h.ends(receive)
		var unknown ops.Handle
		if !send.Message.Is("sends") || receive.Message.Is("sends") || !keysAgree(send, receive) ||
			to != unknown && to != at || awaited != unknown && awaited != from {
			continue
		}
		e.Partners, other.Partners = append(e.Partners, other), append(other.Partners, e)
		if to == unknown {
			continue // It was sent to an address, so any other end may be the true one.
		} else if receive.far = from; receive.Message.Is("peeks") {
			return open
		}
		return slices.Delete(open, i, i+1)
	}
	if e.Message.Is("peeks") || e.Failed != nil && e.Message.Is("receives") {
		return open
	}
	return append(open, e)
}

// ends gives the handle at which an event sends or receives, and the one at the other end if that is known.
func (h *History) ends(e *Event) (near, far ops.Handle) {
	for _, use := range e.Handles {
		if maker := h.Maker(use); use.Field.Is("channel") && maker != nil {
			near, far = cmp.Or(maker.near, use.Object.Handle), maker.far
		}
	}
	return near, far
}

func keysAgree(send, receive *Event) bool {
	sent, sendsInteger := bits(send.Message, send.Instance)
	wanted, wantsInteger := bits(receive.Message, receive.Instance)
	if !sendsInteger || !wantsInteger {
		return sendsInteger == wantsInteger
	}
	mask := ^uint64(0)
	for _, field := range receive.Op.Args.Fields {
		if field.Is("mask") && (!field.Form.Optional || receive.Step.Args.Get(field.Name) != nil) {
			mask, _ = bits(field, receive.Instance)
		}
	}
	return send.Message.Name == receive.Message.Name && (sent^wanted)&mask == 0
}

// bits gives an argument's value, if that is an integer.
func bits(field *grammar.Field, in *plan.Instance) (value uint64, integer bool) {
	switch v := field.In(in.Args.Elem()); {
	case v.CanInt():
		return uint64(v.Int()), true
	case v.CanUint():
		return v.Uint(), true
	}
	return 0, false
}
