package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/expr"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/value"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

const maxWarnings = 500

// warnings collects the places where a valid scenario probably checks less than its author thinks.
type warnings struct {
	found map[source.Fault]bool
	// suspected holds those of one scenario, each true until a case clears it.
	suspected map[source.Fault]bool
}

// Warnings gives those of all the scenarios so far, in the order of their places.
func (c *Checker) Warnings() []source.Fault {
	// A file that is both named and included has been read twice.
	return slices.CompactFunc(slices.SortedFunc(maps.Keys(c.warnings.found), source.Fault.Compare), func(a, b source.Fault) bool { return a.Compare(b) == 0 })
}

func (s warnings) warn(at source.Place, message string) {
	if len(s.found) < maxWarnings {
		s.found[source.Fault{Place: at, Message: message}] = true
	}
}

// suspect gives a warning if it holds wherever the scenario's cases reach that place.
func (s warnings) suspect(at source.Place, holds bool, message string) {
	warning := source.Fault{Place: at, Message: message}
	before, seen := s.suspected[warning]
	s.suspected[warning] = holds && (before || !seen)
}

// settle ends a scenario.
func (s warnings) settle() {
	maps.DeleteFunc(s.suspected, func(_ source.Fault, holds bool) bool { return !holds })
	for _, warning := range slices.SortedFunc(maps.Keys(s.suspected), source.Fault.Compare) {
		s.warn(warning.Place, warning.Message)
	}
	clear(s.suspected)
}

// warnOfCondition looks at the `if` of a step that the case reaches. One that
// an includer or --set may turn on is a switch, and sound.
func (w *walker) warnOfCondition(r *eval.Reader, n *doc.Node, truth eval.Truth) {
	if n == nil || r.Mode == eval.Skimming || len(w.including) > 1 {
		return
	}
	root, paths := w.found.Scenario.Root, r.Paths(n)
	isAxis := func(p expr.Path) bool { return root.Get("matrix").Get(p[0].Name) != nil }
	isSet := func(name string) bool { return w.loader.Overrides[name] != nil }
	never := truth == eval.False && (len(paths) == 0 ||
		slices.ContainsFunc(paths, isAxis) && (len(w.loader.Overrides) == 0 || !slices.ContainsFunc(w.found.Scenario.Settable(), isSet)))
	w.warnings.suspect(n.Place, never, "this is false in every case, so the step never runs")
}

// warnOfStep looks at a step that the case runs.
func (w *walker) warnOfStep(call *scenario.Call) {
	expect := call.Node.Get("expect")
	if expect != nil {
		at := call.Node.Key("expect").Place
		w.warnings.suspect(at, len(expect.Keys) == 0, "expect is empty, so it checks nothing (its fields are indented under it)")
		ignored := slices.ContainsFunc(expect.Keys, func(key *doc.Node) bool { return key.Text != "error" })
		w.warnings.suspect(at, ignored && !call.Allows(ops.OK) && !call.Allows(ops.Mismatch),
			"the step must fail, so expect never sees a result: it can check only error")
	}
	switch call.Op.Control {
	case form.Assert:
		if n := call.Node.Key("error"); n != nil && expect == nil && call.Node.Get("as") == nil {
			w.warnings.suspect(n.Place, !call.CodesUnknown && call.Allows(ops.OK) && call.Allows(ops.Mismatch),
				"with both ok and mismatch allowed, this assert cannot fail")
		}
	case form.Repeat:
		if times := call.Step.Args.Get("times"); times != nil {
			w.warnings.suspect(times.Place, times.Value == 0, "with times: 0, the steps never run")
		}
	}
	if actual, expected := handle(call, "actual"), handle(call, "expected"); actual.Object != nil && expected.Object != nil {
		w.warnings.suspect(expected.Node.Place, actual.Object == expected.Object && call.Node.Get("error") == nil,
			"actual and expected are the same handle, so they cannot differ")
	}
}

func handle(call *scenario.Call, argument string) eval.Use {
	for _, use := range call.Handles {
		if use.Field != nil && use.Field.Name == argument {
			return use
		}
	}
	return eval.Use{}
}

// warnOfDefaults looks for a var of an included file that keeps one of the case's own names from it.
func (w *walker) warnOfDefaults(call *scenario.Call, included *scenario.Scenario, given *eval.Scope) {
	vars, root := included.Root.Get("vars"), w.found.Scenario.Root
	if vars == nil {
		return
	}
	for i, key := range vars.Keys {
		name := key.Text
		outer, inner := w.header.Find(name), given.Find(name)
		derived := vars.Items[i].HasExpression() && strings.Contains(vars.Items[i].Text, name)
		if outer == nil || inner == nil || derived || call.Step.Args.Get("with").Get(name) != nil || value.Equal(outer.Value, inner.Value) {
			continue
		}
		for _, kind := range [][2]string{{"matrix", "axis"}, {"vars", "var"}} {
			if root.Get(kind[0]).Get(name) != nil {
				w.warnings.warn(call.Place(), fmt.Sprintf("the default in %s hides the %s %s: to pass it, add with: {%[3]s: $(%[3]s)}", included.File.Name, kind[1], name))
			}
		}
	}
}
