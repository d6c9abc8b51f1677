package shrink

import (
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// causes holds the parts of a case that must stay, because without them it would fail without the bug too.
// For example, data differs if it was never sent, and no peer is lost unless a process is killed.
//
// A crash has almost no causes: no sound scenario crashes without a bug, wherever the crash shows.
type causes struct {
	// events holds every event that is a cause. The value says whether the failure is a verdict on the event.
	events map[*effects.Event]bool
	// steps holds the last causing instance of each step. These steps stay, with their arguments.
	steps map[stepID]*plan.Instance
	// hops holds the events through which the compared data has passed.
	// Each of them replaced a buffer's bytes, or changed them in place.
	hops map[*effects.Event]bool
	// skipped holds the steps that a result kept from running, and that might have prevented the failure.
	skipped stepSet

	// dataMatters says that the failure depends on the bytes in buffers.
	dataMatters bool
	// stateMatters says that it depends on all that has happened to the handles.
	stateMatters bool
	// setupMatters says that it depends on processes, variables and `setup` arguments.
	setupMatters bool
	// numbersMatter says that it depends on every size and count.
	numbersMatter bool
	// atMessage says that the failing step is one end of a message, and answered that the other end had come.
	atMessage, answered bool
}

// include reports whether a step is a cause.
func (c *causes) include(id stepID) bool { return c.steps[id] != nil }

func (c *causes) includeEvent(e *effects.Event) bool {
	_, included := c.events[e]
	return included
}

// tracer follows a failure back through the history of its run.
type tracer struct {
	*outcome
	found causes
	// past holds the events up to the failure.
	past []*effects.Event
}

func traceCauses(out *outcome) causes {
	t := &tracer{outcome: out, past: out.history.Events[:out.end]}
	t.found = causes{
		events:  map[*effects.Event]bool{},
		steps:   map[stepID]*plan.Instance{},
		hops:    map[*effects.Event]bool{},
		skipped: stepSet{},
	}
	if !out.failedWith(ops.Crash) {
		t.keepFailing()
		t.keepSkipped()
	}

	// An event that no handle ties to the failure may still be its cause, and has causes of its own.
	for known := -1; known < len(t.found.events); {
		known = len(t.found.events)
		t.keepAll(t.past, t.surrounds)
	}

	for _, e := range out.history.Events {
		if t.found.includeEvent(e) {
			t.found.steps[out.id(e.Planned)] = e.Instance
			t.found.setupMatters = t.found.setupMatters || e.Op.Process != nil
		}
	}
	return t.found
}

// keepFailing keeps the events of the failing step, and decides what sort of things the failure depends on.
func (t *tracer) keepFailing() {
	failure, found := t.failure, &t.found
	// A failure at the end of a round or of the case may belong to any instance of its step.
	failing := effects.Where(t.past, func(e *effects.Event) bool {
		return e.Planned == failure.Planned && (failure.Phase != plan.InStep || e.Failed == failure)
	})
	if failing == nil {
		found.dataMatters = true
		return
	}
	last := failing[len(failing)-1]
	expectedError := slices.ContainsFunc(failing, func(e *effects.Event) bool { return !e.Allows(ops.OK) })
	judgesValues := last.Op == grammar.Assert || failure.Seen != nil
	found.atMessage = last.Message != nil
	found.answered = slices.ContainsFunc(failing, func(e *effects.Event) bool { return e.Partners != nil })

	// Whether a send waits for its receive is the library's choice, and so is any value that is not a count.
	sendHangs := failure.Code == ops.Timeout && last.Sends() && !found.answered
	judgesMoreThanCounts := len(wholeNumbersSeen(failure)) < len(failure.Seen)

	found.numbersMatter = expectedError
	found.setupMatters = expectedError || sendHangs || judgesMoreThanCounts
	found.stateMatters = expectedError || judgesValues || failure.Code == ops.Busy || failure.Code == ops.Stale
	found.dataMatters = found.stateMatters || failure.Code == ops.Mismatch || !found.atMessage
	for _, e := range failing {
		t.keep(e, found.stateMatters)
	}
}

// keepSkipped looks for steps on the causes' handles that an `if` on a result has left out.
// No run shows what such a step needs, so every step before it stays.
func (t *tracer) keepSkipped() {
	for step := range t.plan.All() {
		readsResult := slices.ContainsFunc(step.Uses, func(used *plan.Step) bool { return used.ID < step.ID })
		if step.Instances != nil || !readsResult {
			continue
		}
		leftOut := withBody(t.checkedByID[t.id(step)])
		if !slices.ContainsFunc(leftOut, t.mightAct) {
			continue
		}
		for _, inner := range leftOut {
			t.found.skipped[t.id(inner)] = true
		}
		t.found.dataMatters = true
		t.found.stateMatters = true
		t.keepAll(t.past, func(e *effects.Event) bool { return e.Planned.ID < step.ID })
	}
}

// mightAct reports whether a step of the check's plan, which only a run decides on, takes a handle that a cause made.
func (t *tracer) mightAct(step *plan.Step) bool {
	mayTakeHandles := slices.ContainsFunc(step.Instances, func(in *plan.Instance) bool {
		return in.Doubtful && in.Mode != yamleval.Skimming && in.Handles != nil
	})
	causing := t.ids(effects.Where(t.past, t.found.includeEvent))
	usesCause := slices.ContainsFunc(step.Uses, func(used *plan.Step) bool {
		return slices.Contains(causing, t.id(used))
	})
	return mayTakeHandles && usesCause
}

// withBody lists a step, which may be nil, and all the steps inside it.
func withBody(step *plan.Step) []*plan.Step {
	if step == nil {
		return nil
	}
	var all []*plan.Step
	for _, inner := range step.Body {
		all = append(all, withBody(inner)...)
	}
	return append(all, step)
}

// keepAll makes causes of the wanted events. The failure is no verdict on them.
func (t *tracer) keepAll(events []*effects.Event, wanted func(*effects.Event) bool) {
	for _, e := range events {
		if wanted(e) {
			t.keepUnjudged(e)
		}
	}
}

// keep makes a cause of an event, which may be nil, and of the events that it depends on.
// With judged, the failure is a verdict on the event, so more is kept.
func (t *tracer) keep(e *effects.Event, judged bool) {
	wasJudged, wasKept := t.found.events[e]
	if e == nil || wasKept && (wasJudged || !judged) {
		return
	}
	t.found.events[e] = judged

	t.keepDefiners(e, judged)
	for _, partner := range e.Partners {
		t.keepUnjudged(partner)
	}
	for _, use := range e.Handles {
		t.keepWriters(e, use)
		if judged {
			t.keepUsers(e, use)
		}
	}
	t.keepContext(e, judged)
}

// keepUnjudged is keep for an event on which the failure is no verdict.
func (t *tracer) keepUnjudged(e *effects.Event) {
	const judged = false
	t.keep(e, judged)
}

// keepDefiners keeps the events that gave the names which an event reads, or which the blocks around it read.
func (t *tracer) keepDefiners(e *effects.Event, judged bool) {
	definers := slices.Clone(e.Planned.Uses)
	for block := e.Block; block != nil; block = block.Block {
		for _, used := range block.Planned.Uses {
			if used.ID < block.Planned.ID {
				definers = append(definers, used)
			}
		}
	}
	for _, definer := range definers {
		if definer == e.Planned || e.Inside(definer) {
			// The name is that of an item of the event's own step, or of a block around it.
			// The event does not depend on the other items.
			continue
		}
		for _, earlier := range slices.Backward(t.history.Events[:e.Index]) {
			if earlier.Planned != definer {
				continue
			}
			// An assertion is a verdict on the steps that gave its values.
			t.keep(earlier, judged && e.Op.Control)
			if earlier.Each == nil {
				break // The name stands for the latest round alone.
			}
		}
	}
}

// keepContext keeps the events that an event depends on by its sort, and not by its names or handles.
func (t *tracer) keepContext(e *effects.Event, judged bool) {
	before := t.history.Events[:e.Index]
	restsOnBody := e.Body != nil && (e.Failed != nil || e.Polls() || e.Op == grammar.Repeat && judged)
	restsOnProcess := judged && (e.Op.Process != nil || e.Undeclared()) ||
		t.found.numbersMatter && e.Allows(ops.NoMemory)
	foundNoMessage := e.Message != nil && !e.Sends() && e.Partners == nil && e.Failed == nil

	switch {
	case restsOnBody:
		for _, inner := range before {
			if inner.Block == e.Instance {
				t.keep(inner, judged)
			}
		}
	case restsOnProcess:
		t.keepAll(before, func(other *effects.Event) bool { return other.Proc == e.Proc && other.Op != grammar.Assert })
	case e.Makes && e.Posts:
		t.keepAll(t.past[min(e.Index, t.end):], func(later *effects.Event) bool {
			return t.history.Takes(later, e, effects.Changes)
		})
	case foundNoMessage:
		// The step passed, so the history may have missed its message.
		t.keepAll(before, (*effects.Event).Sends)
	}
}

// keepWriters keeps the events that made a handle what it was when an event took it.
func (t *tracer) keepWriters(e *effects.Event, taken yamleval.Use) {
	t.keepUnjudged(t.history.Maker(taken))
	for _, write := range t.history.Writes(e, taken, t.end) {
		if write.OnlyBytes && !t.found.dataMatters {
			continue
		}
		if t.failure.Code == ops.Mismatch && (write.Whole || write.InPlace) {
			t.found.hops[write.Event] = true
		}
		t.keepUnjudged(write.Event)
	}
}

// keepUsers keeps the events that may explain a verdict on a handle: the holders of the handle, and the
// messages on it. An event that has its own message needs no other.
func (t *tracer) keepUsers(e *effects.Event, taken yamleval.Use) {
	aboutRefusal := t.found.numbersMatter || t.failure.Code == ops.Busy
	maker := t.history.Maker(taken)
	var lastMessage *effects.Event
	for _, other := range t.past[:min(e.Index, t.end)] {
		explains := t.history.Takes(other, maker, func(use yamleval.Use) bool {
			if !use.Field.Is("channel") {
				holds := other.Makes || other.Posts
				return holds && (aboutRefusal || use.Field.Is("parent"))
			}
			if e.Partners != nil {
				return false
			}
			onSameHandle := effects.SameHandle(use, taken)
			if onSameHandle && aboutRefusal {
				lastMessage = other
			}
			return other.Partners == nil || onSameHandle && e.Message == nil
		})
		if explains {
			t.keepUnjudged(other)
		}
	}
	t.keepUnjudged(lastMessage)
}

// surrounds reports whether an event may bear on the causes although they take none of its handles.
func (t *tracer) surrounds(e *effects.Event) bool {
	someCause := func(holds func(cause *effects.Event) bool) bool {
		return slices.ContainsFunc(effects.Where(t.past, t.found.includeEvent), holds)
	}
	// A signal does not make data differ, and is never to blame for a crash.
	signalsMatter := t.found.stateMatters || t.failure.Code != ops.Mismatch && t.failure.Code != ops.Crash
	switch {
	case t.found.includeEvent(e):
		return false
	case e.SignalsProgram():
		return signalsMatter // A program may be the peer of any process.
	case e.Op.Process != nil:
		inItsProcess := func(cause *effects.Event) bool { return cause.Proc == e.Proc }
		return e.Signals() && signalsMatter && someCause(inItsProcess)
	case e.PassesTime():
		return t.found.stateMatters && someCause(func(cause *effects.Event) bool { return cause.Index < e.Index })
	}
	return e.Undeclared() || e.Gives("public")
}
