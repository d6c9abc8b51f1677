package plan

import (
	"fmt"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
)

// MaxNamed is the limit on the values in the named results of a case, which the runner's own process holds.
const MaxNamed = 4 << 20

// nameGroup stands for the names that end together: with a round, an unnamed block or the case.
type nameGroup struct {
	// values is the group's part of [Walker.namedValues].
	values int
	// unmet holds the failures of the group's repeats whose `met` has yet to be read.
	unmet []*Failure
}

// scoped calls body with a frame whose names end when body returns.
func (w *Walker) scoped(f Frame, body func(*Frame) *Failure) *Failure {
	f.Scope = f.Scope.Inner()
	f.group = &nameGroup{}
	failed := body(&f)
	w.namedValues -= f.group.values
	if failed != nil {
		return failed
	}
	return f.group.firstUnmet(RoundEnd)
}

// define gives a name to a value that a step made. runs is the value of the step's `if`.
// Steps of which an `if` runs only one may share a name.
func (w *Walker) define(s *scenario.Step, f *Frame, name *yamltree.Node, b *yamleval.Binding, runs yamleval.Truth) {
	f.Planned.noteDefinition(name.Text)
	r := w.reader(f)
	earlier := f.Scope.Find(name.Text)
	b.Yields = runs != yamleval.True
	b.Steps = f.Planned.ids()
	b.Varies = f.Mode == yamleval.Checking && s.ResultVaries()

	// A step that does not run only reserves the name, so that a use of the name gets a clear diagnostic.
	if runs == yamleval.False {
		if s.Each == nil {
			const format = "the step at line %d does not run in this case, as its `if` is false"
			b.Unusable = fmt.Sprintf(format, s.Place().Line)
		}
		if r.CheckName(name) && earlier == nil {
			f.Scope.Set(name.Text, b)
		}
		return
	}

	// Only a run can tell which of two such steps gives the name its value.
	shared := earlier != nil && (earlier.Yields || b.Yields) && earlier.Unusable == "" && !earlier.Joined
	if shared && !f.running() {
		b.Value = exprvalue.Unknown{}
		b.Steps = append(b.Steps, earlier.Steps...)
	}
	r.Define(name, b)
}

// holdResults counts the values of results that get names. It fails past [MaxNamed].
func (w *Walker) holdResults(results []*exprvalue.Object, f *Frame) *Failure {
	size := 0
	for _, result := range results {
		for _, field := range result.Fields {
			size += expr.Size(field)
		}
	}
	return w.holdValues(size, f)
}

// holdValues counts values that get a name. It fails past [MaxNamed].
func (w *Walker) holdValues(count int, f *Frame) *Failure {
	w.namedValues += count
	f.group.values += count
	if w.namedValues <= MaxNamed {
		return nil
	}
	const format = "the case's named results have more than the limit of %d values " +
		"(those of a repeat end with each round)"
	return Failed(ops.Mistakef("", format, MaxNamed), "")
}

// namesAsResult gives the names of some scopes as the fields of one result.
// It gives no result if a scope may have names that are unknown.
func namesAsResult(scopes ...*yamleval.Scope) Outcome {
	result := &exprvalue.Object{Fields: map[string]any{}}
	for _, scope := range scopes {
		if scope.Open {
			return Outcome{}
		}
		for name, b := range scope.Own() {
			result.Define(name, b.Value, b.Steps)
			if b.Unusable != "" {
				delete(result.Fields, name)
			}
		}
	}
	return Outcome{Results: []*exprvalue.Object{result}}
}
