package mem

import "scenariorunner/ops"

type modelArgs struct {
	Step compareArgs
	// Fills holds the case's notes on [ops.ModelTopic].
	Fills []ops.Note
}

// modelPart leaves a comparison with a model to the actual resource, since only that knows its model.
var modelPart = &ops.Part[modelArgs, ops.None]{
	Name: "compare/model",
	Run: func(c ops.Call, a modelArgs) (ops.None, error) {
		step := a.Step
		modeled, ok := step.Actual.Get().(ops.Modeled)
		if !ok {
			return ops.None{}, errNoModel(step.Actual.Kind)
		}
		check := ops.ModelCheck{
			Model:         step.Expected.model().Value,
			TailUnchanged: step.Tail.Value == "unchanged",
			Fills:         a.Fills,
		}
		if tolerance := step.tolerance(); tolerance.Set {
			check.Tolerance = tolerance.Value.test
		}
		return ops.None{}, modeled.CheckModel(c, check)
	},
}
