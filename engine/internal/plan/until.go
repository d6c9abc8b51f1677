package plan

import (
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/ops"
)

// metField is the field of a repeat's result that says whether `until` came true.
const metField = "met"

// unmetOutcome takes the outcome of a repeat whose `until` never came true. That fails the step, unless the scenario
// reads `met`: in the step's `expect`, or through the step's name before that name ends.
func (in *Instance) unmetOutcome(out Outcome, rounds int64) Outcome {
	if out.Failed != nil || in.Node.Get("expect").Get(metField) != nil {
		return out
	}
	failed := Failf(ops.Mismatch, "until never came true in %d rounds, and nothing reads met", rounds)
	failed.Title = "until never came true"
	failed.Place = in.Step.Args.Get("until").Place
	if in.Node.Get("as") == nil {
		return Outcome{Failed: failed}
	}

	failed.Op = in.Op.Name
	failed.Label = in.Label
	failed.Planned = in.Planned
	in.group.failUnlessRead(out.Results[0], failed)
	return out
}

// failUnlessRead keeps a failure for the end of the group's names, and withdraws it once the result's `met` is read.
func (g *nameGroup) failUnlessRead(result *exprvalue.Object, failed *Failure) {
	g.unmet = append(g.unmet, failed)
	result.OnRead = func(field string) {
		if field == metField {
			g.unmet = slices.DeleteFunc(g.unmet, func(other *Failure) bool { return other == failed })
		}
	}
}

// firstUnmet is called when the group's names end. It gives the first unmet `until` that nothing has read, or nil.
func (g *nameGroup) firstUnmet(phase Phase) *Failure {
	if len(g.unmet) == 0 {
		return nil
	}
	first := g.unmet[0]
	first.Phase = phase
	return first
}
