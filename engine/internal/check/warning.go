package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/expr"
	"scenariorunner/engine/internal/exprvalue"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/yamleval"
	"scenariorunner/engine/internal/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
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

// warnOfStep looks at a step that the case runs.
func (w *walker) warnOfStep(in *plan.Instance) {
	expect := in.Node.Get("expect")
	if expect != nil {
		at := in.Node.Key("expect").Place
		w.warnings.suspect(at, len(expect.Keys) == 0, "expect is empty, so it checks nothing (its fields are indented under it)")
		ignored := slices.ContainsFunc(expect.Keys, func(key *yamltree.Node) bool { return key.Text != "error" })
		w.warnings.suspect(at, ignored && !in.Allows(ops.OK) && !in.Allows(ops.Mismatch),
			"the step must fail, so expect never sees a result: it can check only error")
	}
	if n := in.Node.Key("error"); in.Op == form.Assert && n != nil && !in.Wanted {
		w.warnings.suspect(n.Place, !in.CodesUnknown && in.Allows(ops.OK) && in.Allows(ops.Mismatch),
			"with both ok and mismatch allowed, this assert cannot fail")
	}
	if times := in.Step.Args.Get("times"); in.Op == form.Repeat && times != nil {
		w.warnings.suspect(times.Place, times.Value == 0, "with times: 0, the steps never run")
	}
	if in.Included != nil {
		w.warnOfDefaults(in)
	}
	sides := slices.DeleteFunc(slices.Clone(in.Handles), func(use yamleval.Use) bool { return use.Object == nil || !use.Field.Is("distinct") })
	if len(sides) == 2 {
		w.warnings.suspect(sides[1].Node.Place, sides[0].Object == sides[1].Object && in.Node.Get("error") == nil,
			sides[0].Field.Name+" and "+sides[1].Field.Name+" are the same handle, so they cannot differ")
	}
}

// warnOfDefaults looks for a var of an included file that keeps one of the case's own names from it.
func (w *walker) warnOfDefaults(in *plan.Instance) {
	vars, root := in.Included.Root.Get("vars"), w.found.Scenario.Root
	if vars == nil {
		return
	}
	for i, key := range vars.Keys {
		name := key.Text
		outer, inner := w.Header.Find(name), in.Given.Find(name)
		derived := vars.Items[i].HasExpression() && strings.Contains(vars.Items[i].Text, name)
		if outer == nil || inner == nil || derived || in.Step.Args.Get("with").Get(name) != nil || exprvalue.Equal(outer.Value, inner.Value) {
			continue
		}
		for _, kind := range [][2]string{{"matrix", "axis"}, {"vars", "var"}} {
			if root.Get(kind[0]).Get(name) != nil {
				w.warnings.warn(in.Place(), fmt.Sprintf("the default in %s hides the %s %s: to pass it, add with: {%[3]s: $(%[3]s)}", in.Included.File.Name, kind[1], name))
			}
		}
	}
}
