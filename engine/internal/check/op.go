package check

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lifetime"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// Do implements [plan.Actor]. It gives the outlines of a step's results: their fields, with unknown values.
func (w *walker) Do(in *plan.Instance) plan.Outcome {
	traits := traitsOf(in)
	in.CheckPosting(traits.certain)
	in.CheckPrediction()
	learnVariables(in)
	w.learnCommand(in)
	if in.Op.Isolates {
		w.checked.Isolate = true
	}
	if in.Mode != yamleval.Skimming {
		w.addNeeds(in, traits)
		reportStaleHandles(in)
		sureToSucceed := !in.Doubtful && !in.HasErrorKey()
		w.lives.Apply(in, sureToSucceed)
	}

	results := make([]*exprvalue.Object, resultCount(in))
	for i := range results {
		results[i] = w.outline(in, traits.certain.Omits)
	}
	return plan.Outcome{Results: results}
}

// learnVariables notes the credentials among the variables that a step gives to a program.
func learnVariables(in *plan.Instance) {
	field := in.Op.Args.Field("env")
	if field == nil {
		return
	}
	variables, _ := field.In(in.Args.Elem()).Interface().(map[string]string)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		secret.LearnPassed(name, variables[name])
	}
}

// learnCommand notes the credentials in a step's command that the text of its file does not show,
// such as a value that `with` has passed in.
func (w *walker) learnCommand(in *plan.Instance) {
	field := in.Op.Args.Field("command")
	if field == nil {
		return
	}
	words, _ := field.In(in.Args.Elem()).Interface().([]string)
	w.Loader.LearnCommand(words, in.Place(), w.Context.Diagnostics)
}

// addNeeds adds a step's needs to those of the case.
func (w *walker) addNeeds(in *plan.Instance, traits traitBounds) {
	w.checked.MayNeed = w.checked.MayNeed.With(traits.mayNeed)
	if in.Op.StartsProgram {
		w.checked.StartsProgram = true
	}
	// The case can pass without the needs of a step that may not run, or that may end as unsupported.
	if !in.Doubtful && !in.Excuses(ops.Unsupported) {
		w.checked.Needs = w.checked.Needs.With(traits.needs)
	}
}

// reportStaleHandles reports each handle of a step that is stale for certain, unless the step expects that.
func reportStaleHandles(in *plan.Instance) {
	if in.Excuses(ops.Stale) || in.Reader.Lenient {
		return
	}
	for _, use := range in.Handles {
		if plan.StandingOf(use) != lifetime.Stale {
			continue
		}
		end := use.Object.Life.EndedAt()
		const format = "%s is used after its release at %s:%d (to test that, add error: stale)"
		in.Reader.Diagnostics.Addf(use.Node.Place, format, yamleval.NameOf(use.Node), end.File.Name, end.Line)
	}
}

// resultCount gives the number of results to outline, and reports an `as` that does not fit the step's results.
func resultCount(in *plan.Instance) int {
	each := in.Op.Each()
	if each == nil {
		in.CheckNameCount(1)
		return 1
	}
	items := in.Args.Elem().FieldByIndex(in.Op.Args.Field(each.Each).Index)
	if !items.IsNil() {
		in.CheckNameCount(items.Len())
	}
	return max(len(in.Node.Get("as").Each()), 1)
}

// outline gives one result of a step.
func (w *walker) outline(in *plan.Instance, omits []string) *exprvalue.Object {
	result := yamleval.Outline(in.Op.Named(), omits, in.Proc, w.lives.Make(in))
	if parent := in.Parent(); parent != nil {
		result.Kinds = yamleval.Inherit(result.Kinds, parent.Object.Kinds)
	}
	result.Foreseen = in.Foresee()
	yamleval.OutlineParts(result, in.Op.Named(), in.ForeseeParts(result.Foreseen))
	return result
}
