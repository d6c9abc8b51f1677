package shrink

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/ops"
)

// stepSet is a set of steps.
type stepSet map[stepID]bool

func setOf(ids []stepID) stepSet {
	set := stepSet{}
	for _, id := range ids {
		set[id] = true
	}
	return set
}

func (s stepSet) has(id stepID) bool { return s[id] }

func (s stepSet) hasAll(ids []stepID) bool {
	return !slices.ContainsFunc(ids, func(id stepID) bool { return !s[id] })
}

// edges leads from each step to other steps.
type edges map[stepID][]stepID

// reach gives some steps, and all the steps that they lead to.
func (e edges) reach(start ...stepID) stepSet {
	reached := stepSet{}
	for todo := slices.Clone(start); len(todo) > 0; todo = todo[1:] {
		if id := todo[0]; !reached[id] {
			reached[id] = true
			todo = append(todo, e[id]...)
		}
	}
	return reached
}

func (e edges) reversed() edges {
	back := edges{}
	for from, targets := range e {
		for _, to := range targets {
			back[to] = append(back[to], from)
		}
	}
	return back
}

// dependencies says which steps of a draft cannot do without which. A draft that passes without its bug
// still does if some steps are dropped, as long as every step that stays keeps the steps that it needs.
type dependencies struct {
	// needs leads to all that a step needs, and users leads back.
	needs, users edges
	// names is the part of needs that leads to a step's block and to the definers of its names.
	names edges
	// effects is the part of needs that leads to what completes a step, and to what its outcome rests on.
	effects edges
	// bases holds the forecast events on whose data each step's outcome rests, for the steps that are no causes.
	bases map[stepID][]*effects.Event
	// fixed holds the grounds of the pending verdicts, and keepsExpect the steps whose `expect` is such a ground.
	fixed, keepsExpect stepSet

	// required holds the causes of the failure, and all that they need.
	required stepSet
	// spare holds the other steps, in their order.
	spare []stepID
}

// dependencies gives the dependencies of the draft that failed in this run.
func (out *outcome) dependencies() *dependencies {
	if out.graph != nil {
		return out.graph
	}
	d := &dependencies{
		needs:       edges{},
		names:       out.nameEdges(),
		effects:     edges{},
		bases:       map[stepID][]*effects.Event{},
		fixed:       stepSet{},
		keepsExpect: stepSet{},
	}
	out.addEffects(d)
	out.addGrounds(d)
	for _, part := range []edges{d.names, d.effects, out.messageEdges()} {
		for from, targets := range part {
			d.needs[from] = append(d.needs[from], targets...)
		}
	}
	d.users = d.needs.reversed()

	causing := slices.Collect(maps.Keys(out.causes.steps))
	causing = slices.AppendSeq(causing, maps.Keys(out.causes.skipped))
	if !out.failedWith(ops.Crash) {
		causing = append(causing, out.step)
	}
	d.required = d.needs.reach(causing...)
	for step := range out.checked.All() {
		if id := out.id(step); !d.required[id] {
			d.spare = append(d.spare, id)
		}
	}
	out.graph = d
	return d
}

// nameEdges leads from each step to its block, and to the steps that define the names which it uses.
func (out *outcome) nameEdges() edges {
	// Only the run knows the names that are computed, and only the check knows the steps that did not run.
	uses := map[stepID][]*plan.Step{}
	for step := range out.checked.All() {
		uses[out.id(step)] = step.Uses
	}
	for _, e := range out.history.Events {
		uses[out.id(e.Planned)] = e.Planned.Uses
	}

	names := edges{}
	for step := range out.checked.All() {
		id := out.id(step)
		for _, definer := range uses[id] {
			names[id] = append(names[id], out.id(definer))
		}
		for _, inner := range step.Body {
			names[out.id(inner)] = append(names[out.id(inner)], id)
		}
	}
	return names
}

// messageEdges makes the two ends of each message need each other.
func (out *outcome) messageEdges() edges {
	messages := edges{}
	for _, history := range []*effects.History{out.forecast, out.history} {
		for id, events := range out.eventsByStep(history) {
			for _, e := range events {
				messages[id] = append(messages[id], out.ids(e.Answers())...)
			}
		}
	}
	// The ends that the check cannot pair can only go all together, unless the run has shown them all.
	unclear := out.unclearMessages()
	if out.failedWith(ops.Crash) || !out.passed.hasAll(unclear) {
		for _, id := range unclear {
			messages[id] = append(messages[id], unclear...)
		}
	}
	return messages
}

// unclearMessages lists the steps whose message the check cannot pair with its other end.
func (t *trial) unclearMessages() []stepID {
	return t.ids(effects.Where(t.forecast.Events, (*effects.Event).Unclear))
}

// addEffects fills in the effects and the bases.
func (out *outcome) addEffects(d *dependencies) {
	for id, events := range out.eventsByStep(out.forecast) {
		var needed []*effects.Event
		for _, e := range events {
			needed = append(needed, out.forecast.Completion(e)...)
		}
		// The basis of a cause has been traced in the run, which is more exact.
		if !out.causes.include(id) {
			d.bases[id] = out.forecast.Basis(events)
			needed = append(needed, d.bases[id]...)
		}
		d.effects[id] = out.ids(needed)
	}

	if !out.failedWith(ops.NoMemory) {
		return
	}
	// Memory runs out in any scenario that gives none back, so each handle keeps its release.
	for _, e := range out.history.Events {
		for _, use := range e.Handles {
			if maker := out.history.Maker(use); maker != nil && use.Field.Is("released") {
				id := out.id(maker.Planned)
				d.effects[id] = append(d.effects[id], out.id(e.Planned))
			}
		}
	}
}
