package check

import (
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// walker is the [plan.Actor] that follows one case with the values that are known before a run.
type walker struct {
	plan.Walker
	// checked is the case. The walk adds its needs, and how it must be scheduled.
	checked  scenario.Case
	warnings *warnings

	// steps counts the steps and the items so far.
	steps int
	lives plan.Lives
	// hiddenAxes waits for the end of the case, which shows whether any step reads those axes.
	hiddenAxes []hiddenAxis
}

func (c *Checker) newWalker(of scenario.Case, header *yamleval.Scope, context *yamleval.Context) *walker {
	return &walker{
		Walker:   plan.Walker{Loader: c.loader, Context: context, Header: header},
		checked:  of,
		warnings: c.warnings,
	}
}

// walk checks the case.
func (w *walker) walk(mode yamleval.Mode) {
	s := w.checked.Scenario
	w.Setup = w.Loader.Setup(s, &yamleval.Reader{Context: w.Context, Scope: w.Header, Mode: mode})
	if w.Setup.Skip.Applies == yamleval.True {
		mode = yamleval.Skimming
	}
	_ = w.Walk(s, mode, w) // Only a run gives failures.
	w.reportHiddenAxes()

	// The scenario's own keys add to what its steps have shown.
	w.checked.Needs = w.checked.Needs.With(w.Setup.Requires)
	w.checked.MayNeed = w.checked.MayNeed.With(w.checked.Needs)
	w.checked.ReadsHost = w.Header.Find("host").Used
	if w.Setup.Isolate {
		w.checked.Isolate = true
	}
	if slices.Contains(s.Labels, "large") {
		w.checked.Alone = true
	}
}

// Begin implements [plan.Actor].
func (w *walker) Begin(s *scenario.Step) *plan.Failure {
	w.steps++
	if w.steps > plan.MaxSteps {
		const format = "with its includes, the case has more than the limit of %d steps"
		w.Context.Diagnostics.Abortf(s.Place(), format, plan.MaxSteps)
	}
	return nil
}

// Round implements [plan.Actor].
func (w *walker) Round(_ bool, body func(plan.Actor) *plan.Failure) (bool, *plan.Failure) {
	changed := w.lives.Round(func() { _ = body(w) })
	return changed, nil
}

// Items implements [plan.Actor].
func (w *walker) Items(count int, _ plan.Together, item func(int, plan.Actor) *plan.Failure) *plan.Failure {
	for i := range count {
		_ = item(i, w)
	}
	return nil
}

// Warn implements [plan.Actor].
func (w *walker) Warn(at source.Place, message string) {
	const holdsInThisCase = true
	w.warnings.suspect(at, holdsInThisCase, message)
}

var unknownResult = []any{exprvalue.Unknown{}}

// Conclude implements [plan.Actor].
func (w *walker) Conclude(in *plan.Instance, out plan.Outcome) ([]any, *plan.Failure) {
	if in.Mode != yamleval.Skimming {
		w.findIdleChecks(in)
		if in.Op.Alone {
			w.checked.Alone = true
		}
	}
	if !in.Wanted || len(out.Results) == 0 {
		return unknownResult, nil
	}

	named := make([]any, len(out.Results))
	for i, result := range out.Results {
		for _, field := range grammar.EveryResult.Fields {
			result.Fields[field.Name] = exprvalue.Unknown{}
		}
		if in.Allows(ops.OK) {
			named[i] = result
		} else {
			// A step that must fail has only the fields of every result.
			named[i] = yamleval.Outline(grammar.EveryResult, nil, "", nil)
		}
	}
	in.Reader.Expect(in.Node.Get("expect"), in.Op.Named(), out.Results[0], in.Op.Name)
	return named, nil
}
