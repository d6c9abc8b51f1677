package timeline

import (
	"cmp"
	"slices"
	"time"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
)

// Stop ends all that is still open, once the case has done its last work.
func (t *Timeline) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cutOff(func(string) bool { return true })
}

// Finish gives a case its steps and events, unless it has passed or skipped, and ends its part of the trace.
// The result must have its final status. failed is the failure that the run has found, or nil.
func (t *Timeline) Finish(result *results.Case, failed *plan.Failure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if result.Status != results.Pass && result.Status != results.Skip {
		result.Steps = secret.Hidden(t.lastSteps(result, failed))
		result.OmittedSteps = t.steps.added - len(result.Steps)
		result.Events = secret.Hidden(t.eventsFor(result))
	}
	if t.trace != nil {
		t.trace.End(result, microseconds(time.Since(t.started)))
	}
}

// lastSteps gives the steps that are kept, in the order of their starts, with the failed steps marked.
func (t *Timeline) lastSteps(result *results.Case, failed *plan.Failure) []results.Step {
	// If later steps have pushed the failed step out of the ring, it takes the place of the oldest step.
	kept := t.steps.inOrder()
	hasFailure := func(s step) bool { return s.failure == failed }
	if failed != nil && hasFailure(t.pinned) && !slices.ContainsFunc(kept, hasFailure) {
		kept[0] = t.pinned
	}

	// Find the step of each failure in the result. The result's failures match failed.All() item by item,
	// unless the run was interrupted or a baseline has failed the case.
	var found []*plan.Failure
	if failed != nil {
		found = failed.All()
	}
	isFailed := make([]bool, len(kept))
	for i, recorded := range result.Failures() {
		var met *plan.Failure
		if i < len(found) {
			met = found[i]
		}
		at := stepToBlame(kept, met, recorded)
		if at >= 0 {
			isFailed[at] = true
			kept[at].halted = false
		}
	}

	// The ring holds the steps in the order of their ends, which differs for parallel steps.
	var steps []results.Step
	for i, s := range kept {
		public := t.publish(s)
		public.Failed = isFailed[i]
		steps = append(steps, public)
	}
	slices.SortStableFunc(steps, func(a, b results.Step) int { return cmp.Compare(a.StartUS, b.StartUS) })
	return steps
}

// stepToBlame gives the index of a failure's step, or -1. met is the failure as the run has found it, and may be nil.
func stepToBlame(steps []step, met *plan.Failure, recorded *results.Failure) int {
	if met == nil {
		return lastStepAt(steps, recorded)
	}
	if at := stepThatEndedWith(steps, met); at >= 0 {
		return at
	}
	if met.MakerStart > 0 {
		return stepThatMade(steps, met)
	}
	return lastStepAt(steps, recorded)
}

// stepThatMade gives the index of the step that made a request or a buffer which failed later, or -1.
func stepThatMade(steps []step, f *plan.Failure) int {
	return lastIndex(steps, func(s step) bool { return s.start == f.MakerStart && s.written.Place() == f.Place })
}

// stepThatEndedWith gives the index of the step that ended with a failure, or -1.
// The failure may be a copy of the step's, so they are compared by their place, rounds and items.
func stepThatEndedWith(steps []step, f *plan.Failure) int {
	return lastIndex(steps, func(s step) bool {
		return s.failure != nil && s.failure.Place == f.Place && slices.Equal(s.failure.Context, f.Context)
	})
}

// lastStepAt gives the index of the last step with a failure's line and op, or -1.
// It is for a failure that showed only after its step had ended, such as a figure that is worse than its baseline.
func lastStepAt(steps []step, f *results.Failure) int {
	if f.Mistake && f.Phase == "" {
		return -1 // An error in a step's expressions has kept it from starting. Its earlier rounds are not to blame.
	}
	return lastIndex(steps, func(s step) bool {
		at := s.written.Place()
		return int(at.Line) == f.Line && at.File.Name == f.File && s.written.Op.Name == f.Op
	})
}

func lastIndex(steps []step, matches func(step) bool) int {
	for i, s := range slices.Backward(steps) {
		if matches(s) {
			return i
		}
	}
	return -1
}

// eventsFor gives the events that belong with a case's kept steps, in the order of their starts.
// It leaves out a request that ended before the first of those steps, but no start, freeze or death of a process.
func (t *Timeline) eventsFor(result *results.Case) []results.Event {
	events := t.processEvents.inOrder()
	for _, request := range t.requests.inOrder() {
		if result.OmittedSteps == 0 || request.EndUS() >= result.Steps[0].StartUS {
			events = append(events, request)
		}
	}
	slices.SortStableFunc(events, compareEvents)
	return events
}
