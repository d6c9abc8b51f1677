package plan

import (
	"cmp"
	"slices"

	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/value"
	"scenariorunner/schema/form"
)

// History is a recorded run, read by the effects that its ops declare.
type History struct {
	// Events holds the recorded instances, in the order in which they ended.
	Events []*Event
}

// Event is an instance in a [History].
type Event struct {
	*Instance
	// Index is its place in the history.
	Index int
	// Message is the field that makes it one end of a message, or nil. Partners holds what may be the other end.
	Message  *form.Field
	Partners []*Event
}

// History gives the history of a run.
func (p *Plan) History() *History {
	h := &History{}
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
		for _, field := range e.Op.Args.Fields {
			if field.Is("sends") || field.Is("receives") {
				e.Message = field
			}
		}
		if e.Index = i; e.Message == nil {
			continue
		} else if other := slices.IndexFunc(open, e.answers); other >= 0 {
			e.Partners, open[other].Partners = []*Event{open[other]}, []*Event{e}
			open = slices.Delete(open, other, other+1)
		} else {
			open = append(open, e)
		}
	}
	return h
}

func (e *Event) answers(other *Event) bool {
	return e.Message.Is("sends") != other.Message.Is("sends") && e.Message.In(e.Args.Elem()).Equal(other.Message.In(other.Args.Elem()))
}

// Changes reports whether a step may change a handle that it takes. Unless its op says otherwise, it may.
func Changes(use eval.Use) bool { return !use.Field.Is("read") && !use.Field.Is("channel") }

// Undeclared reports whether the event may have done anything in its process: it has no handles, and its op says nothing of it.
func (e *Event) Undeclared() bool {
	return !e.Op.Control && e.Handles == nil && e.Op.Named().Field(form.Self) == nil &&
		!slices.ContainsFunc(e.Op.Args.Fields, func(f *form.Field) bool { return f.Is("setup") || f.Is("read") })
}

// Objects gives the results in a value, each by what leads to it: "" for the value itself, or ".pool".
func Objects(result any) map[string]*value.Object {
	found := map[string]*value.Object{}
	if object, ok := result.(*value.Object); ok {
		found[""] = object
		for name, field := range object.Fields {
			for path, inner := range Objects(field) {
				found["."+name+path] = inner
			}
		}
	}
	return found
}
