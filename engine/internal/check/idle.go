package check

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

// findIdleChecks looks, in a step that the case runs, for a check that is not carried out or that cannot fail.
func (w *walker) findIdleChecks(in *plan.Instance) {
	codesWritten := !in.Node.Get("error").HoldsExpression()
	if key := in.Node.Key("expect"); key != nil {
		in.Reader.CheckExpectsSomething(key, in.Node.Get("expect"))
		ignored := in.ExpectsFields() && !in.Allows(ops.OK) && !in.Allows(ops.Mismatch)
		w.reportIdle(key.Place, ignored, codesWritten,
			"the step must fail, so expect never sees a result: it can check only error")
	}
	isAssert := in.Conditions() != nil
	if key := in.Node.Key("error"); key != nil && isAssert && !in.Wanted {
		allowsBoth := !in.CodesUnknown && in.Allows(ops.OK) && in.Allows(ops.Mismatch)
		w.reportIdle(key.Place, allowsBoth, codesWritten, "with both ok and mismatch allowed, this assert cannot fail")
	}
	w.findSelfComparison(in)
	if in.RepeatArgs() != nil {
		w.warnOfNoRounds(in)
	}
	if in.Included != nil {
		w.findHidingDefaults(in)
	}
}

// reportIdle reports a check that is idle. That is an error if it follows from the step as written. If it follows
// from values, which an includer or --set may change, it is a warning, and must hold in every case.
func (w *walker) reportIdle(at source.Place, idle, asWritten bool, message string) {
	if idle && asWritten && !w.Context.Lenient {
		w.Context.Diagnostics.Addf(at, "%s", message)
		return
	}
	w.warnings.suspect(at, idle, message)
}

// findSelfComparison looks for a step that compares a handle with itself.
func (w *walker) findSelfComparison(in *plan.Instance) {
	sides := slices.DeleteFunc(slices.Clone(in.Handles), func(use yamleval.Use) bool {
		return use.Object == nil || !use.Field.Is("distinct")
	})
	if len(sides) != 2 {
		return
	}
	a, b := sides[0], sides[1]
	idle := a.Object == b.Object && in.Node.Get("error") == nil
	oneName := !a.Node.Computed && !b.Node.Computed && a.Node.Text == b.Node.Text
	message := a.Field.Name + " and " + b.Field.Name + " are the same handle, so they cannot differ"
	w.reportIdle(b.Node.Place, idle, oneName, message)
}

// hiddenAxis is an axis of the case for which an included file takes its own default.
type hiddenAxis struct {
	binding *yamleval.Binding
	at      source.Place
	message string
}

// findHidingDefaults looks for a var of an included file whose default hides an axis or a var of the case.
func (w *walker) findHidingDefaults(in *plan.Instance) {
	vars := in.Included.Root.Get("vars")
	root := w.checked.Scenario.Root
	for _, name := range vars.Names() {
		outer := w.Header.Find(name)
		inner := in.Given.Find(name)
		passed := in.Step.Args.Get("with").Get(name) != nil
		if outer == nil || inner == nil || passed || mentions(vars.Get(name), name) {
			continue
		}
		if exprvalue.Equal(outer.Value, inner.Value) {
			continue
		}
		const format = "the default in %s hides the %s %s: to pass it, add with: {%[3]s: $(%[3]s)}"
		if root.Get("matrix").Get(name) != nil {
			message := fmt.Sprintf(format, in.Included.File.Name, "axis", name)
			w.hiddenAxes = append(w.hiddenAxes, hiddenAxis{outer, in.Place(), message})
		} else if root.Get("vars").Get(name) != nil {
			w.warnings.warn(in.Place(), fmt.Sprintf(format, in.Included.File.Name, "var", name))
		}
	}
}

// mentions reports whether a default may be computed from a name.
func mentions(n *yamltree.Node, name string) bool {
	return n.HasExpression() && strings.Contains(n.Text, name)
}

// reportHiddenAxes ends a case. If nothing else reads a hidden axis, the case's id names a value that is never tested.
func (w *walker) reportHiddenAxes() {
	for _, axis := range w.hiddenAxes {
		if axis.binding.Used || w.Context.Lenient {
			w.warnings.warn(axis.at, axis.message)
		} else {
			w.Context.Diagnostics.Addf(axis.at, "%s (no other step reads that axis)", axis.message)
		}
	}
}
