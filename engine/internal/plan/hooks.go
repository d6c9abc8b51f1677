package plan

import (
	"slices"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/ops"
)

// This file calls the functions by which an op judges its own arguments.

// guard calls a function of the op, and makes a panic there a diagnostic at the step.
// The time that the function takes is charged to the check's budget.
func (in *Instance) guard(name string, call func()) {
	start := clock.Now()
	if panicked := scenario.Guard(name, call); panicked != nil {
		in.Reader.Diagnostics.Addf(in.Place(), "%s: %s", in.Op.Name, panicked.Message)
	}
	if !in.running() {
		in.Reader.SpendTime(in.Key, clock.Now().Sub(start))
	}
}

// reportOpError makes a diagnostic of an error that the op has found in its arguments.
func (in *Instance) reportOpError(err *ops.Error) {
	in.Reader.Diagnostics.Addf(in.PlaceIn(err.Argument, err.Line), "%s: %s", in.Op.Name, err.Message)
}

// askOpForRefusal sets Refusal if the op's Check or Precheck objects to the arguments.
func (in *Instance) askOpForRefusal() {
	if in.Op.Check != nil && len(in.Gaps) == 0 {
		in.noteRefusal("the op's Check", in.Op.Check)
	}
	// Precheck takes unknown scalars, but needs the shape of every map and list.
	hidesShape := func(gap yamleval.Gap) bool { return gap.Form.Fields != nil || gap.Form.Item != nil }
	if in.Op.Precheck != nil && in.Refusal == nil && !in.running() && !slices.ContainsFunc(in.Gaps, hidesShape) {
		in.noteRefusal("the op's Precheck", in.Op.Precheck)
	}
}

// askOpForTrust reports a value that needs --trust, if the user has not given that.
func (in *Instance) askOpForTrust() {
	if in.Op.Trust == nil || in.Reader.Trust {
		return
	}
	in.guard("the op's Trust", func() {
		if argument, does := in.Op.Trust(in.Args.Interface()); argument != "" {
			in.Reader.Diagnostics.Addf(in.PlaceIn(argument, 0), "%s's %s %s, which needs --trust",
				in.Op.Name, argument, does)
		}
	})
}

func (in *Instance) noteRefusal(name string, check func(args any) error) {
	in.guard(name, func() {
		if err := check(in.Args.Interface()); err != nil {
			in.Refusal = ops.Classify(err)
		}
	})
}

// Foresee gives the op's stand-in for the step's handle, or nil.
func (in *Instance) Foresee() ops.Resource {
	if in.Op.Foresee == nil || !in.Known() || in.Refusal != nil || in.Mode != yamleval.Checking {
		return nil
	}
	var standIn ops.Resource
	in.guard("the op's Foresee", func() { standIn = in.Op.Foresee(in.Args.Interface()) })
	return standIn
}

// ForeseeParts gives the stand-ins for the handles in the fields of the step's result, if its own stand-in knows them.
func (in *Instance) ForeseeParts(standIn ops.Resource) map[string][]ops.Resource {
	composite, ok := standIn.(ops.Composite)
	if !ok {
		return nil
	}
	var parts map[string][]ops.Resource
	in.guard("the op's ForeseeParts", func() { parts = composite.ForeseeParts() })
	for _, standIns := range parts {
		if !in.Reader.Spend(in.Key, len(standIns)*yamleval.PieceCost) {
			return nil
		}
	}
	return parts
}

// CheckPrediction reports a failure that the step is sure to have, and does not expect.
func (in *Instance) CheckPrediction() {
	mayPass := in.Doubtful || in.HasErrorKey() || in.Reader.Lenient
	if in.Op.Predict == nil || !in.Known() || in.Mode != yamleval.Checking || mayPass {
		return
	}
	in.guard("the op's Predict", func() {
		if err := in.Op.Predict(in.Args.Interface()); err != nil {
			in.reportOpError(ops.Classify(err))
		}
	})
}

// Traits gives the op's traits for the arguments as they are now.
func (in *Instance) Traits() ops.Traits {
	var traits ops.Traits
	if in.Op.Traits != nil {
		in.guard("the op's Traits", func() { traits = in.Op.Traits(in.Args.Interface()) })
	}
	return traits
}
