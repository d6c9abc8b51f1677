// Package effects reads a recorded plan by the effects that its ops declare in their `is` tags:
// which step made a handle, which steps changed it, and which two steps are the ends of one message.
//
// It reads the plan of a run and the plan of the check alike. The run's plan is exact, and ends at the failure.
// The check's plan lacks the values that only a run can give, and covers the whole case.
package effects

import (
	"cmp"
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// History is the steps of a case in their order, with the ties between them.
type History struct {
	// Events holds the recorded instances, in the order in which they ended.
	Events []*Event

	makers map[identity]*Event
	// links holds the connections that a step gets again if it connects the same two handles.
	links []*link
	// unanswered holds the ends of messages that still lack their other end, oldest first.
	unanswered []*Event
	// polled holds the makers of the handles that work only during the steps that take them.
	polled []*Event
}

// Event is an instance of a step in a [History].
type Event struct {
	*plan.Instance
	// Index is the event's place in the history.
	Index int
	// Makes says that the step gave a new handle, and Posts that it only posted a request.
	Makes, Posts bool
	// Message is the argument that makes the step one end of a message, or nil.
	Message *grammar.Field
	// Partners holds the events that may be the other end of that message.
	Partners []*Event

	// canceled says that a later step canceled this step's receive before any message matched it.
	canceled bool
	// awaited says that a later step has acted on the handle that this step made.
	awaited bool
	// networked says that the step made a connection, an end of one, or a request on one.
	networked bool
	// near and far are the ends of the connection that the step made, as far as they are known.
	near, far identity
	// link is that connection, or nil if it is not known.
	link *link
	// shares leads towards the one event that stands for all events whose handles reach the same things.
	shares *Event
}

// Of gives the history of a plan. It leaves out the steps that the case skips.
func Of(p *plan.Plan) *History {
	h := &History{makers: map[identity]*Event{}}
	for step := range p.All() {
		for _, in := range step.Instances {
			if in.Order > 0 && in.Mode != yamleval.Skimming {
				h.Events = append(h.Events, &Event{Instance: in})
			}
		}
	}
	slices.SortFunc(h.Events, func(a, b *Event) int { return cmp.Compare(a.Order, b.Order) })

	for i, e := range h.Events {
		e.Index = i
		if e.Op.Control {
			continue
		}
		e.Posts = e.Traits().Posts
		h.pair(e)
		h.withdraw(e)
		h.adopt(e)
		h.connect(e)
		if e.Gives("polled") {
			h.polled = append(h.polled, e)
		}
	}
	return h
}

// Undeclared reports whether the event may have done anything in its process:
// it has no handles, and its op declares no effects.
func (e *Event) Undeclared() bool {
	declares := func(f *grammar.Field) bool { return f.Is("setup") || f.Is("read") }
	makesHandle := e.Op.Named().Field(grammar.Self) != nil
	return !e.Op.Control && e.Handles == nil && !makesHandle && !slices.ContainsFunc(e.Op.Args.Fields, declares)
}

// Gives reports whether the step gives an argument that has the word in its `is` tag, and not its default value.
func (e *Event) Gives(word string) bool {
	return slices.ContainsFunc(e.Op.Args.Fields, func(f *grammar.Field) bool {
		written := e.Step.Args.Get(f.Name)
		return f.Is(word) && written != nil && (f.Default == "" || written.Text != f.Default)
	})
}

// Signals reports whether the step stops, continues or ends a process.
func (e *Event) Signals() bool { return e.Op.Process != nil && !e.Op.Process.Is("read") }

// SignalsProgram reports whether the step sends a signal to a program.
func (e *Event) SignalsProgram() bool { return e.Gives("signaled") }

// endsProcess reports whether the step kills a process or makes it exit, or may do so.
func (e *Event) endsProcess() bool {
	return e.Op.Ends != nil && (!e.Known() || e.Op.Ends(e.Args.Interface()))
}

// Polls reports whether the step is a repeat that goes on until a condition holds.
func (e *Event) Polls() bool { return e.Op == grammar.Repeat && e.Step.Args.Get("until") != nil }

// PassesTime reports whether the step is a sleep or a poll.
func (e *Event) PassesTime() bool { return e.Op.Args.Kind == grammar.Duration || e.Polls() }

// MayBeParallel reports whether the step, or a block around it, has the key `parallel`.
func (e *Event) MayBeParallel() bool {
	for in := e.Instance; in != nil; in = in.Block {
		if in.Parallel != nil {
			return true
		}
	}
	return false
}

// expectsError reports whether the step fails if its op succeeds.
func (e *Event) expectsError() bool { return e.CodesUnknown || !e.Allows(ops.OK) }

// before gives the events that come before an event.
func (h *History) before(e *Event) []*Event { return h.Events[:e.Index] }

// after gives the events that come after an event.
func (h *History) after(e *Event) []*Event { return h.Events[e.Index+1:] }

// Where gives the events for which a condition holds.
func Where(events []*Event, holds func(*Event) bool) []*Event {
	var found []*Event
	for _, e := range events {
		if holds(e) {
			found = append(found, e)
		}
	}
	return found
}
