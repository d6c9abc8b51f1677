package check

import (
	"reflect"
	"slices"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// traitBounds sums up a step's traits over the values that its unknown arguments may take.
type traitBounds struct {
	// certain holds the traits that the step has for all those values.
	certain ops.Traits
	// needs is needed for all those values, and mayNeed for at least one of them.
	needs, mayNeed ops.Needs
	// sampled says that the traits of some values have been added.
	sampled bool
}

// traitsOf asks the op for its traits. It leaves sample values in the step's unknown arguments.
func traitsOf(in *plan.Instance) traitBounds {
	var bounds traitBounds
	if in.Op.Traits != nil && in.Sound {
		for _, gap := range in.Gaps {
			bounds.sampleGap(in, gap)
		}
		if !bounds.sampled {
			bounds.add(in.Traits())
		}
	}
	bounds.needs = bounds.needs.With(in.Op.Needs)
	bounds.mayNeed = bounds.mayNeed.With(in.Op.Needs)
	if in.Op.RunsOwnCode() {
		bounds.mayNeed = bounds.mayNeed.With(machine.OwnCode)
	}
	return bounds
}

// sampleGap adds the traits for each value that one unknown argument may take, if those values are few.
func (b *traitBounds) sampleGap(in *plan.Instance, gap yamleval.Gap) {
	for _, word := range gap.Form.Words {
		gap.Value.SetString(word)
		b.add(in.Traits())
	}
	switch gap.Form.Kind {
	case grammar.Bool:
		for _, truth := range []bool{true, false} {
			gap.Value.Set(reflect.ValueOf(truth))
			b.add(in.Traits())
		}
	case grammar.Struct, grammar.Union:
		// The zero value gives the needs. It says nothing certain of the result.
		b.add(in.Traits())
		b.certain.Omits = nil
		b.certain.Posts = false
		allArgumentsUnknown := gap.Value.Type() == in.Op.Signature.Args
		if allArgumentsUnknown {
			b.mayNeed = b.mayNeed.With(ops.NeedDevice)
		}
	}
}

// add takes in the traits for one set of values.
func (b *traitBounds) add(traits ops.Traits) {
	needs := traits.AllNeeds()
	b.mayNeed = b.mayNeed.With(needs)
	if !b.sampled {
		b.sampled = true
		b.certain = traits
		b.needs = needs
		return
	}
	b.needs = b.needs.Common(needs)
	if !traits.Posts {
		b.certain.Posts = false
	}
	isPresent := func(field string) bool { return !slices.Contains(traits.Omits, field) }
	b.certain.Omits = slices.DeleteFunc(slices.Clone(b.certain.Omits), isPresent)
}
