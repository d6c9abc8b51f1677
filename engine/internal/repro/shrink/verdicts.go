package shrink

import (
	"slices"

	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// A verdict is an `until`, an `error`, an `expect`, an `assert` or a program's exit status. It is pending if the
// failure has cut it off. No run can show that a pending verdict still holds in a candidate. So as long as the
// verdict stays, its grounds are fixed: these steps stay too, with their arguments and their numbers.

// pendingVerdicts lists the forecast's verdicts that this run has not seen to their end.
func (out *outcome) pendingVerdicts() []*effects.Event {
	withRoundsLeft := setOf(out.ids(effects.Where(out.history.Events, mayHaveRoundsLeft)))
	return effects.Where(out.forecast.Events, func(e *effects.Event) bool {
		id := out.id(e.Planned)
		if !out.forecast.IsVerdict(e) || out.isFailedVerdict(e) {
			return false
		}
		return !out.passed[id] || withRoundsLeft[id] || e.LeavesProgramRunning()
	})
}

// mayHaveRoundsLeft reports whether a failure has ended a repeat of several rounds around an event.
func mayHaveRoundsLeft(e *effects.Event) bool {
	for block := e.Block; block != nil; block = block.Block {
		if block.Failed != nil && effects.HasSeveralRounds(block) {
			return true
		}
	}
	return false
}

// isFailedVerdict reports whether the failure is an event's own verdict, and the rules for causes keep its grounds.
// Those rules do not know what a poll or a program needs.
func (out *outcome) isFailedVerdict(e *effects.Event) bool {
	if out.id(e.Planned) != out.step || out.failedWith(ops.Crash) || e.Polls() || e.RunsProgram() {
		return false
	}
	return out.failedWith(ops.Mismatch) || out.causes.numbersMatter
}

// addGrounds makes each pending verdict need its grounds, and fixes them.
func (out *outcome) addGrounds(d *dependencies) {
	for _, verdict := range out.pendingVerdicts() {
		id := out.id(verdict.Planned)
		grounds := out.ids(out.forecast.Grounds(verdict))
		d.effects[id] = append(d.effects[id], grounds...)

		// The loops around the verdict may still lose rounds and items, which only leaves less to judge.
		around := stepSet{}
		for block := verdict.Block; block != nil; block = block.Block {
			around[out.id(block.Planned)] = true
		}
		for ground := range d.names.reach(grounds...) {
			if !around[ground] {
				d.fixed[ground] = true
			}
		}

		// An `expect` may give the error that its block expects, or excuse a poll that never comes true.
		if verdict.Body != nil {
			for _, inner := range out.idsOfSteps(withBody(verdict.Planned)) {
				d.keepsExpect[inner] = true
			}
		}
	}
}

// cutsOffVerdictOf reports whether this run of a candidate leaves a verdict pending that an earlier run has seen
// to its end. The candidate may have changed that verdict's grounds.
func (out *outcome) cutsOffVerdictOf(earlier *outcome, c candidate) bool {
	wasPending := setOf(earlier.ids(earlier.pendingVerdicts()))
	return slices.ContainsFunc(out.ids(out.pendingVerdicts()), func(id stepID) bool {
		return !wasPending[c.original(id)]
	})
}

// hasFixedRounds reports whether a pending verdict may rest on an earlier round of a repeat.
func (out *outcome) hasFixedRounds() bool {
	fixed := out.dependencies().fixed
	return slices.ContainsFunc(out.forecast.Events, func(e *effects.Event) bool {
		if !effects.HasSeveralRounds(e.Instance) {
			return false
		}
		return slices.ContainsFunc(out.idsOfSteps(withBody(e.Planned)), fixed.has)
	})
}

// numbersOfGrounds gives the scalars of the fixed steps, and of the vars and lets that these steps read.
func (out *outcome) numbersOfGrounds() map[*yamltree.Node]bool {
	scalars := map[*yamltree.Node]bool{}
	for _, in := range out.firstInstances() {
		if out.dependencies().fixed[out.id(in.Planned)] {
			out.addScalars(scalars, in.Reader, withoutBody(in))
		}
	}
	return scalars
}

// scalarsBehind gives the scalars of some steps, and of all the steps that define the names which they use.
func (out *outcome) scalarsBehind(calls ...*effects.Event) map[*yamltree.Node]bool {
	definers := out.dependencies().names.reach(out.ids(calls)...)
	behind := map[*yamltree.Node]bool{}
	for _, in := range out.firstInstances() {
		if in.Body == nil && definers[out.id(in.Planned)] {
			out.addScalars(behind, in.Reader, in.Step.Args)
		}
	}
	return behind
}

// withoutBody gives an instance's step without the steps inside it.
func withoutBody(in *plan.Instance) *yamltree.Node {
	switch in.Op {
	case grammar.Block:
		return in.Node.With(nil, in.Op.Name)
	case grammar.Repeat:
		return in.Node.With(nil, in.Op.Name, "steps")
	}
	return in.Node
}
