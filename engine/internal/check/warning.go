package check

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
)

const maxWarnings = 500

// warnings collects the places where a valid scenario probably checks less than its author thinks.
type warnings struct {
	found map[source.Diagnostic]bool
	// suspected holds those of one scenario, each true until a case clears it.
	suspected map[source.Diagnostic]bool
}

// Warnings gives those of all the scenarios so far, in the order of their places.
func (c *Checker) Warnings() []source.Diagnostic {
	// A file that is both named and included has been read twice.
	return slices.CompactFunc(slices.SortedFunc(maps.Keys(c.warnings.found), source.Diagnostic.Compare), func(a, b source.Diagnostic) bool { return a.Compare(b) == 0 })
}

func (s warnings) warn(at source.Place, message string) {
	if len(s.found) < maxWarnings {
		s.found[source.Diagnostic{Place: at, Message: message}] = true
	}
}

// suspect gives a warning if it holds wherever the scenario's cases reach that place.
func (s warnings) suspect(at source.Place, holds bool, message string) {
	warning := source.Diagnostic{Place: at, Message: message}
	before, seen := s.suspected[warning]
	s.suspected[warning] = holds && (before || !seen)
}

// settle ends a scenario.
func (s warnings) settle() {
	maps.DeleteFunc(s.suspected, func(_ source.Diagnostic, holds bool) bool { return !holds })
	for _, warning := range slices.SortedFunc(maps.Keys(s.suspected), source.Diagnostic.Compare) {
		s.warn(warning.Place, warning.Message)
	}
	clear(s.suspected)
}

// Decided looks at the `if` of a step that the case reaches. One that an includer or --set may turn on is a switch, and sound.
func (w *walker) Decided(s *scenario.Step, f *plan.Frame, truth yamleval.Truth) {
	n := s.Node.Get("if")
	if f.Mode == yamleval.Skimming || n.Place.File != w.found.Scenario.File {
		return
	}
	root, paths := w.found.Scenario.Root, (&yamleval.Reader{Context: w.Context}).Paths(n)
	// An `each` has a warning of its own for its own names.
	isAxis := func(p expr.Path) bool {
		for block := f.Block; block != nil && s.Each == nil; block = block.Block {
			if block.Each.Get(p[0].Name) != nil {
				return true
			}
		}
		return root.Get("matrix").Get(p[0].Name) != nil
	}
	isSet := func(name string) bool { return w.Loader.Overrides[name] != nil }
	never := truth == yamleval.False && (len(paths) == 0 ||
		slices.ContainsFunc(paths, isAxis) && (len(w.Loader.Overrides) == 0 || !slices.ContainsFunc(w.found.Scenario.Settable(), isSet)))
	w.warnings.suspect(n.Place, never, "this is false in every case, so the step never runs")
}

// warnOfRounds looks at a repeat that the case runs.
func (w *walker) warnOfRounds(in *plan.Instance) {
	if times := in.Step.Args.Get("times"); times != nil {
		w.warnings.suspect(times.Place, times.Value == 0, "with times: 0, the steps never run")
	}
}
