package plan

import (
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/schema/grammar"
)

// Unroller is an [Actor] that, before a run, wants the rounds of a counted repeat with their numbers.
type Unroller interface {
	// Unroll calls round for as many of so many rounds as it needs. That gives what [Actor.Round] reports.
	Unroll(in *Instance, times int, round func(number int) (changed bool))
}

// rounds is the meaning of repeat.
func (w *Walker) rounds(in *Instance) Outcome {
	args := in.Args.Interface().(*grammar.RepeatArgs)
	unroller, unrolls := in.Actor.(Unroller)
	if !unrolls || in.Mode != yamleval.Checking || !in.Known() || !args.Times.Set || args.Until.Set {
		return w.repeat(in)
	}
	f := in.inner()
	unroller.Unroll(in, int(args.Times.Value), func(number int) bool {
		_, changed, _ := w.round(in, f, number)
		return changed
	})
	return in.gives(nil, nil)
}
