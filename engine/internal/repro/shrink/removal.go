package shrink

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/minimize"
	"scenariorunner/engine/internal/repro/shrink/effects"
)

// This file holds the passes that drop whole steps.
//
// The best draft is the smallest scenario so far that fails, and s.seen is the run in which it failed. The causes
// are the steps without which the failure would say nothing of the bug. A step is spare if no cause needs it.

// dropUnreached drops the steps that never ran, except the steps that finish what had begun.
func (s *search) dropUnreached() {
	reached := s.seen.ids(s.seen.history.Events)
	s.Try(s.keeping(reached))
}

// dropUsersOfSetup drops the steps that rely on the setup and were not seen to pass.
// While such steps stay, no variable can be dropped.
func (s *search) dropUsersOfSetup() {
	d := s.seen.dependencies()
	spareUsers := slices.DeleteFunc(s.seen.unprovenUsersOfSetup(), d.required.has)
	gone := d.users.reach(spareUsers...)
	s.Try(candidate{draft: withoutSteps(s.Best.draft, gone)})
}

// dropActions drops the spare steps that do something, such as a transfer or a compare.
// The buffers and connections that only they used go with them.
func (s *search) dropActions() {
	s.Thin(s.stepParts((*outcome).actions, func(chosen []stepID) candidate {
		gone := s.seen.dependencies().users.reach(chosen...)
		return s.keeping(slices.DeleteFunc(s.seen.actions(), gone.has))
	}))
}

// dropSteps drops any spare steps, each with the steps that need it.
func (s *search) dropSteps() {
	spare := func(out *outcome) []stepID { return out.dependencies().spare }
	parts := s.stepParts(spare, func(chosen []stepID) candidate {
		gone := s.seen.dependencies().users.reach(chosen...)
		return candidate{draft: withoutSteps(s.Best.draft, gone)}
	})
	s.Thin(parts)
	s.ThinNeighbors(parts)
}

// stepParts describes the best draft as a sequence of steps that can be dropped.
// Steps that need each other, such as a send and its receive, count as one part.
func (s *search) stepParts(list func(*outcome) []stepID, without func([]stepID) candidate) minimize.Parts[candidate] {
	// The list is made anew only when a smaller draft has failed.
	var listedFor *outcome
	var listed []stepID
	current := func() []stepID {
		if listedFor != s.seen {
			listedFor = s.seen
			listed = s.seen.dependencies().representatives(list(s.seen))
		}
		return listed
	}
	return minimize.Parts[candidate]{
		Count:   func(candidate) int { return len(current()) },
		Without: func(_ candidate, from, to int) candidate { return without(current()[from:to]) },
	}
}

// representatives keeps the first step of each group of steps that need each other.
func (d *dependencies) representatives(steps []stepID) []stepID {
	var firsts []stepID
	represented := stepSet{}
	for _, id := range steps {
		if represented[id] {
			continue
		}
		firsts = append(firsts, id)
		users := d.users.reach(id)
		for needed := range d.needs.reach(id) {
			if users[needed] {
				represented[needed] = true
			}
		}
	}
	return firsts
}

// keeping gives the best draft with only some steps, the causes, and all that they need.
func (s *search) keeping(steps []stepID) candidate {
	d := s.seen.dependencies()
	kept := d.needs.reach(steps...)
	gone := setOf(d.spare)
	maps.DeleteFunc(gone, func(id stepID, _ bool) bool { return kept[id] })
	return candidate{draft: withoutSteps(s.Best.draft, gone)}
}

// actions lists the spare steps that are not merely there to provide for other steps.
func (out *outcome) actions() []stepID {
	d := out.dependencies()
	usersOfNames := d.names.reversed()
	events := out.eventsByStep(out.forecast)
	var providers []stepID
	for step := range out.checked.All() {
		id := out.id(step)
		if usersOfNames[id] != nil && provides(step, events[id]) {
			providers = append(providers, id)
		}
	}
	// A provider may need an action, as a connection needs the message on which it was accepted.
	providing := d.needs.reach(providers...)
	return slices.DeleteFunc(slices.Clone(d.spare), providing.has)
}

// provides reports whether a step is a block, a `let`, or the maker of a handle that is no request.
func provides(step *plan.Step, events []*effects.Event) bool {
	return step.Body != nil || slices.ContainsFunc(events, func(e *effects.Event) bool {
		makesLastingHandle := e.Makes && !e.Posts
		return !acts(e.Instance) || makesLastingHandle
	})
}
