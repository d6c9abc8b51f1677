package check

import (
	"slices"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
)

// Decided implements [plan.Actor]. It warns of an `if` that is false in every case.
func (w *walker) Decided(s *scenario.Step, f *plan.Frame, truth yamleval.Truth) {
	condition := s.Node.Get("if")
	// Another includer may turn on the `if` of an included file.
	if f.Mode == yamleval.Skimming || condition.Place.File != w.checked.Scenario.File {
		return
	}
	r := yamleval.Reader{Context: w.Context}
	paths := r.Paths(condition)
	neverRuns := truth == yamleval.False && !w.isSwitch(s, f, paths)
	w.warnings.suspect(condition.Place, neverRuns, "this is false in every case, so the step never runs")
}

// isSwitch reports whether an `if` that reads these paths may be false on purpose:
// it reads names, but no axis, or else --set has changed the scenario's cases.
func (w *walker) isSwitch(s *scenario.Step, f *plan.Frame, paths []expr.Path) bool {
	if len(paths) == 0 {
		return false
	}
	readsAxis := slices.ContainsFunc(paths, func(path expr.Path) bool { return w.isAxis(s, f, path[0].Name) })
	return !readsAxis || w.hasOverrides()
}

// isAxis reports whether a name in a step's `if` comes from the matrix, or from the `each` of a block around the step.
func (w *walker) isAxis(s *scenario.Step, f *plan.Frame, name string) bool {
	if w.checked.Scenario.Root.Get("matrix").Get(name) != nil {
		return true
	}
	if s.Each != nil {
		return false // The step's own `each` gets a warning if none of its items runs.
	}
	for block := f.Block; block != nil; block = block.Block {
		if block.Each.Get(name) != nil {
			return true
		}
	}
	return false
}

// hasOverrides reports whether --set gives any name of the scenario.
func (w *walker) hasOverrides() bool {
	if len(w.Loader.Overrides) == 0 {
		return false
	}
	isSet := func(name string) bool { return w.Loader.Overrides[name] != nil }
	return slices.ContainsFunc(w.checked.Scenario.Settable(), isSet)
}

// warnOfNoRounds warns of a repeat that is written with `times: 0`.
func (w *walker) warnOfNoRounds(in *plan.Instance) {
	if times := in.Step.Args.Get("times"); times != nil {
		w.warnings.suspect(times.Place, times.Value == 0, "with times: 0, the steps never run")
	}
}
