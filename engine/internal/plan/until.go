package plan

import (
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/ops"
)

// metField is the field of a repeat's result that says whether `until` came true.
const metField = "met"

// demandLook takes the outcome of a repeat whose `until` never came true. That fails the step, unless the scenario
// reads `met`: in the step's `expect`, or through the step's name before that name ends.
func (w *Walker) demandLook(in *Instance, out Outcome, rounds int64) Outcome {
	if out.Failed != nil || in.Node.Get("expect").Get(metField) != nil {
		return out
	}
	failed := Failf(ops.Mismatch, "until never came true in %d rounds, and nothing reads met", rounds)
	failed.Title = "until never came true"
	failed.Place = in.Step.Args.Get("until").Place
	if in.Node.Get("as") == nil {
		return Outcome{Failed: failed}
	}

	failed.Op, failed.Label, failed.Planned = in.Op.Name, in.Label, in.Planned
	w.failUnlessRead(out.Results[0], &in.Frame, failed)
	return out
}

// failUnlessRead keeps a failure for the end of the frame's names, and withdraws it once `met` is read.
func (w *Walker) failUnlessRead(result *exprvalue.Object, f *Frame, failed *Failure) {
	if w.unmet == nil {
		w.unmet = map[*int][]*Failure{}
	}
	names := f.named
	w.unmet[names] = append(w.unmet[names], failed)
	result.OnRead = func(field string) {
		if i := slices.Index(w.unmet[names], failed); field == metField && i >= 0 {
			w.unmet[names] = slices.Delete(w.unmet[names], i, i+1)
		}
	}
}

// endNames is called when a frame's names end. It gives the first unmet `until` among them that nothing read, or nil.
func (w *Walker) endNames(f *Frame, phase Phase) *Failure {
	unmet := w.unmet[f.named]
	delete(w.unmet, f.named)
	if len(unmet) == 0 {
		return nil
	}
	unmet[0].Phase = phase
	return unmet[0]
}
