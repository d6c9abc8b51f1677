package shrink

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/repro/shrink/effects"
)

// A shrunk scenario must pass once its bug is gone. A run cannot show that for the steps after the failure,
// because they never run. So this file compares a candidate's forecast with the best draft's before any run.

// staysSoundIn reports whether the declared effects of a candidate's steps are still those of this run's draft.
func (out *outcome) staysSoundIn(next *trial, c candidate) bool {
	return out.keepsNeedsIn(next, c) && out.keepsMessagesIn(next, c) && out.keepsQuantitiesIn(next)
}

// keepsNeedsIn reports whether each step of a candidate still has what completes it, and what its outcome rests on.
func (out *outcome) keepsNeedsIn(next *trial, c candidate) bool {
	present := stepSet{}
	for id := range next.checkedByID {
		present[c.original(id)] = true
	}
	for id := range present {
		for _, needed := range out.dependencies().effects[id] {
			if !present[needed] && acts(out.checkedByID[needed].Instances[0]) {
				return false
			}
		}
	}
	return true
}

// pairing is a step that is one end of a message, with its other end.
type pairing struct {
	// partner is nil if the message is unanswered.
	step, partner stepID
	fit           effects.Fit
	// pace is how often the step runs for each run of its partner. It changes if only one end's repeat loses rounds.
	pace float64
}

// keepsMessagesIn reports whether each message of a candidate has the same other end, fit and pace.
func (out *outcome) keepsMessagesIn(next *trial, c candidate) bool {
	before := out.pairings(out.trial, candidate{})
	for p, count := range out.pairings(next, c) {
		moreUnanswered := p.partner == nil && count > before[p]
		if before[p] == 0 || moreUnanswered {
			return false
		}
	}
	return true
}

// pairings counts the pairings in a trial's forecast, by the ids that the steps have in this run's draft.
func (out *outcome) pairings(t *trial, c candidate) map[pairing]int {
	found := map[pairing]int{}
	for _, e := range t.forecast.Events {
		id := c.original(t.id(e.Planned))
		if e.Message != nil && e.Answers() == nil {
			found[pairing{step: id}]++
		}
		for _, partner := range e.Answers() {
			p := pairing{step: id, partner: c.original(t.id(partner.Planned))}
			p.pace = e.Rounds() / partner.Rounds()
			if !out.judgesMessage(p.step, p.partner) {
				p.fit = e.FitWith(partner)
			}
			found[p]++
		}
	}
	return found
}

// judgesMessage reports whether both ends of a message are causes of the failure.
// Then the rules for causes decide which sizes may change.
func (out *outcome) judgesMessage(a, b stepID) bool {
	return out.causes.include(a) && out.causes.include(b)
}

// keepsQuantitiesIn reports whether the sizes and numbers that a step's outcome rests on keep their order.
// A receive may then get a shorter message, but not if a compare or an `expect` counts on the old length.
func (out *outcome) keepsQuantitiesIn(next *trial) bool {
	// changes holds the quantities of each event that the candidate has too.
	changes := map[*effects.Event][]change{}
	anyChanged := false
	nextEvents := map[stepItem]*effects.Event{}
	for _, e := range next.forecast.Events {
		nextEvents[next.itemOf(e)] = e
	}
	for _, e := range out.forecast.Events {
		if same := nextEvents[out.itemOf(e)]; same != nil {
			was, is := out.forecast.Quantities(e), next.forecast.Quantities(same)
			if len(was) != len(is) {
				continue // An argument has gone, which has rules of its own.
			}
			for i := range was {
				changes[e] = append(changes[e], change{was[i], is[i]})
			}
			anyChanged = anyChanged || !slices.Equal(was, is)
		}
	}
	if !anyChanged {
		return true
	}

	for id, events := range out.eventsByStep(out.forecast) {
		if out.causes.include(id) || next.checkedByID[id] == nil {
			continue
		}
		related := map[change]bool{}
		for _, e := range slices.Concat(events, out.dependencies().bases[id]) {
			for _, quantity := range changes[e] {
				related[quantity] = true
			}
		}
		if !keepOrder(slices.Collect(maps.Keys(related))) {
			return false
		}
	}
	return true
}

// Some edits have effects that no op declares. A candidate with such an edit names the steps that it could harm,
// and counts only if they all pass in its run. The functions below list those steps.

// bystanders lists the steps, other than the causes, that have a forecast event for which a condition holds.
func (out *outcome) bystanders(holds func(*effects.Event) bool) []stepID {
	return slices.DeleteFunc(out.ids(effects.Where(out.forecast.Events, holds)), out.causes.include)
}

// harmedBySetup lists the steps that other variables, processes or `setup` arguments could harm.
func (out *outcome) harmedBySetup() []stepID { return out.bystanders(out.forecast.ReliesOnSetup) }

// setupMayChange reports whether variables, processes and `setup` arguments may be dropped.
func (out *outcome) setupMayChange() bool {
	return !out.causes.setupMatters && out.unprovenUsersOfSetup() == nil
}

// hasParallelMessages reports whether a parallel item sends or receives. No step may then lose its `proc`.
// A waiting step blocks its process, so two items in one process could pass or hang depending on which starts first.
func (out *outcome) hasParallelMessages() bool {
	return slices.ContainsFunc(out.forecast.Events, func(e *effects.Event) bool {
		return e.Message != nil && e.MayBeParallel()
	})
}

// unprovenUsersOfSetup lists the steps that rely on the setup, and that the run has not seen to their end.
func (out *outcome) unprovenUsersOfSetup() []stepID {
	unproven := slices.DeleteFunc(out.harmedBySetup(), out.passed.has)
	unproven = append(unproven, out.ids(out.pendingVerdicts())...)
	return append(unproven, out.bystanders(out.forecast.EndsUnanswered)...)
}

// harmedByChangeOf lists the steps whose outcome rests on a step, other than the causes.
func (out *outcome) harmedByChangeOf(changed stepID) []stepID {
	var harmed []stepID
	for id, needed := range out.dependencies().effects {
		if slices.Contains(needed, changed) && !out.causes.include(id) {
			harmed = append(harmed, id)
		}
	}
	return harmed
}

// harmedByNumbers lists the ends of the messages whose number or sizes the check does not know, with their waits.
func (out *outcome) harmedByNumbers() []stepID {
	var harmed []*effects.Event
	for _, e := range out.forecast.Events {
		if e.Unclear() || e.Receives() && e.HasFit(effects.FitUnknown) {
			harmed = append(harmed, e)
			harmed = append(harmed, out.forecast.Waits(e)...)
		}
	}
	return slices.DeleteFunc(out.ids(harmed), out.causes.include)
}
