package shrink

import (
	"cmp"
	"slices"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// causes is what a failure must keep, or else it would come without the bug too:
// data differs if it was never sent, and no peer is lost unless one is killed.
type causes struct {
	// causing holds an instance of each step that stays with its arguments, by the step's id.
	causing map[stepID]*plan.Instance
	// data says that the bytes in buffers matter, state that all does which happened to the handles,
	// setup that so do processes, variables and such arguments, and sizes that so does every number.
	data, state, setup, sizes bool
	// awaits says that the failing step is one end of a message, and answered that the other had come.
	awaits, answered bool
	// kept holds every event that is a cause, and says of each whether the failure is a verdict on it.
	kept map[*effects.Event]bool
	// hops holds those through which the data has passed: each replaced a buffer's bytes, or changed them in place.
	hops map[*effects.Event]bool
	// skipped holds the steps that a result kept from running, and that might have prevented the failure.
	skipped map[stepID]bool
}

// tracer follows a failure back through the history of its run.
type tracer struct {
	*outcome
	*causes
	events []*effects.Event
}

func causesOf(out *outcome) causes {
	f := out.failure
	c := causes{causing: map[stepID]*plan.Instance{}, kept: map[*effects.Event]bool{}, hops: map[*effects.Event]bool{}, skipped: map[stepID]bool{}}
	t := &tracer{outcome: out, causes: &c, events: out.history.Events[:out.end]}
	failing := slices.DeleteFunc(slices.Clone(t.events), func(e *effects.Event) bool {
		return e.Planned != f.Planned || f.Phase == plan.InStep && e.Failed != f
	})
	for _, e := range failing {
		c.sizes, c.awaits, c.answered = c.sizes || !e.Allows(ops.OK), e.Message != nil, c.answered || e.Partners != nil
		c.state = c.sizes || e.Op == grammar.Assert || f.Seen != nil || f.Code == ops.Busy || f.Code == ops.Stale
		// Whether a send waits for its receive is the library's choice, and so is all that is not a count.
		c.setup = c.sizes || f.Code == ops.Timeout && e.Message != nil && e.Message.Is("sends") && !c.answered ||
			slices.ContainsFunc(f.Seen, func(seen any) bool { _, whole := seen.(int); return !whole })
	}
	c.data = c.state || f.Code == ops.Mismatch || !c.awaits
	for _, e := range failing {
		t.keep(e, c.state)
	}
	t.keepSkipped()
	// What no handle ties to the failure may still be its cause.
	for known := 0; known < len(t.kept); {
		known = len(t.kept)
		t.keepAll(t.events, false, t.surrounds)
	}
	for e := range t.kept {
		if id := out.id(e.Planned); c.causing[id] == nil || c.causing[id].Order < e.Order {
			c.causing[id] = e.Instance
		}
		c.setup = c.setup || e.Op.Process != nil
	}
	return c
}

// keepSkipped looks for steps on the causes' handles that an `if` on a result left out.
// No run shows what such a step needs, so all that came before it stays.
func (t *tracer) keepSkipped() {
	var checked map[stepID]*plan.Step
	for s := range t.plan.All() {
		if s.Instances != nil || t.failure.Code == ops.Crash || !slices.ContainsFunc(s.Uses, func(used *plan.Step) bool { return used.ID < s.ID }) {
			continue
		} else if checked == nil {
			checked = map[stepID]*plan.Step{}
			for step := range check.Plan(t.loader, t.of).All() {
				checked[t.id(step)] = step
			}
		}
		if whole := withBody(checked[t.id(s)]); slices.ContainsFunc(whole, t.mightAct) {
			for _, step := range whole {
				t.skipped[t.id(step)] = true
			}
			t.data, t.state = true, true
			t.keepAll(t.events, false, func(e *effects.Event) bool { return e.Planned.ID < s.ID })
		}
	}
}

// mightAct reports whether a step of the check, which only a run decides on, takes a handle that a cause has made.
func (t *tracer) mightAct(s *plan.Step) bool {
	return slices.ContainsFunc(s.Instances, func(in *plan.Instance) bool { return in.Doubtful && in.Mode != yamleval.Skimming && in.Handles != nil }) &&
		slices.ContainsFunc(t.events, func(e *effects.Event) bool {
			_, kept := t.kept[e]
			return kept && slices.ContainsFunc(s.Uses, func(used *plan.Step) bool { return t.id(used) == t.id(e.Planned) })
		})
}

// withBody lists a step, which may be nil, and all the steps inside it.
func withBody(s *plan.Step) (all []*plan.Step) {
	if s == nil {
		return nil
	}
	for _, inner := range s.Body {
		all = append(all, withBody(inner)...)
	}
	return append(all, s)
}

func (t *tracer) keepAll(events []*effects.Event, judged bool, wanted func(*effects.Event) bool) {
	for _, e := range events {
		if wanted(e) {
			t.keep(e, judged)
		}
	}
}

// keep makes a cause of an event, and of those that it depends on.
func (t *tracer) keep(e *effects.Event, judged bool) {
	if was, kept := t.kept[e]; e == nil || kept && (was || !judged) {
		return
	}
	t.kept[e] = judged
	before := t.history.Events[:e.Index]
	uses := e.Planned.Uses
	for block := e.Block; block != nil; block = block.Block {
		// What a block's `if` or list reads has led here too.
		uses = slices.Concat(uses, slices.DeleteFunc(slices.Clone(block.Planned.Uses), func(used *plan.Step) bool { return used.ID >= block.Planned.ID }))
	}
	for _, used := range uses {
		for _, maker := range slices.Backward(before) {
			// An assertion is a verdict on the steps that gave its values.
			if maker.Planned == used {
				if t.keep(maker, judged && e.Op.Control); maker.Each == nil {
					break
				}
			}
		}
	}
	t.keepAll(e.Partners, false, func(*effects.Event) bool { return true })
	for _, use := range e.Handles {
		t.keepWriters(e, use)
		if judged {
			t.keepUsers(e, use)
		}
	}
	switch {
	case e.Body != nil && (e.Failed != nil || e.Op == grammar.Repeat && (judged || e.Step.Args.Get("until") != nil)):
		t.keepAll(before, judged, func(inner *effects.Event) bool { return inner.Block == e.Instance })
	case judged && (e.Op.Process != nil || e.Undeclared()), t.sizes && e.Allows(ops.NoMemory):
		t.keepAll(before, false, func(other *effects.Event) bool { return other.Proc == e.Proc && other.Op != grammar.Assert })
	case e.Makes && e.Traits().Posts:
		t.keepAll(t.events[min(e.Index, t.end):], false, func(later *effects.Event) bool { return t.takes(later, e, effects.Changes) })
	case e.Message != nil && !e.Message.Is("sends") && e.Partners == nil && e.Failed == nil:
		t.keepAll(before, false, func(other *effects.Event) bool { return other.Message != nil && other.Message.Is("sends") })
	}
}

// takes reports whether an event makes a certain use of what another made, or of a handle that reaches the same.
func (t *tracer) takes(e, maker *effects.Event, how func(yamleval.Use) bool) bool {
	return slices.ContainsFunc(e.Handles, func(use yamleval.Use) bool { return t.history.Maker(use).Shares(maker) && how(use) })
}

// keepWriters keeps the steps that made a handle what it was when an event took it.
func (t *tracer) keepWriters(e *effects.Event, taken yamleval.Use) {
	maker, events := t.history.Maker(taken), t.history.Events[:e.Index]
	if t.keep(maker, false); e.Overwrites(taken) {
		return
	} else if taken.Field.Is("channel") {
		events = t.events // What was sent may arrive at any later step.
	}
	for _, other := range slices.Backward(events) {
		whole, inPlace := false, false
		if other == maker {
			return
		} else if t.takes(other, maker, func(use yamleval.Use) bool {
			whole = use.Object.Handle == taken.Object.Handle && other.Overwrites(use)
			buffer := slices.Contains(use.Object.Kinds, ops.BufferKind)
			onlyBytes := buffer && (use.Field.Is("written") || use.Field.Is("overwritten"))
			inPlace = buffer && !onlyBytes
			return effects.Changes(use) && (t.data || !onlyBytes)
		}) {
			if t.failure.Code == ops.Mismatch && (whole || inPlace) {
				t.hops[other] = true
			}
			if t.keep(other, false); whole {
				return
			}
		}
	}
}

// keepUsers keeps what may explain a verdict on a handle: what holds it and, unless
// the event has its own message, those on it: the last, the unanswered, or all.
func (t *tracer) keepUsers(e *effects.Event, taken yamleval.Use) {
	refusal, last := t.sizes || t.failure.Code == ops.Busy, (*effects.Event)(nil)
	t.keepAll(t.events[:min(e.Index, t.end)], false, func(other *effects.Event) bool {
		return t.takes(other, t.history.Maker(taken), func(use yamleval.Use) bool {
			if !use.Field.Is("channel") {
				return (other.Makes || other.Traits().Posts) && (refusal || use.Field.Is("parent"))
			} else if e.Partners != nil {
				return false
			}
			same := use.Object.Handle == taken.Object.Handle
			if same && refusal {
				last = other
			}
			return other.Partners == nil || same && e.Message == nil
		})
	})
	t.keep(last, false)
}

// surrounds reports whether an event may bear on the causes although they take none of its handles.
func (t *tracer) surrounds(e *effects.Event) bool {
	someCause := func(is func(cause *effects.Event) bool) bool {
		return slices.ContainsFunc(t.events, func(cause *effects.Event) bool { _, kept := t.kept[cause]; return kept && is(cause) })
	}
	switch _, kept := t.kept[e]; {
	case kept:
		return false
	case e.Op.Process != nil:
		return !e.Op.Process.Is("read") && (t.state || t.failure.Code != ops.Mismatch) && someCause(func(cause *effects.Event) bool { return cause.Proc == e.Proc })
	case e.Op.Args.Kind == grammar.Duration || e.Op == grammar.Repeat && e.Step.Args.Get("until") != nil:
		return t.state && someCause(func(cause *effects.Event) bool { return cause.Index < e.Index })
	}
	return e.Undeclared() || slices.ContainsFunc(e.Step.Args.Names(), func(name string) bool { return is(e.Op, name, "public") })
}

// is reports whether an op has an argument of that name with a word in its `is` tag.
func is(op *grammar.Op, name, word string) bool {
	return cmp.Or(op.Args.Field(name), &grammar.Field{}).Is(word)
}
