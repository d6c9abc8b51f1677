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

// walker is the [plan.Actor] that follows one case with what is known before a run.
type walker struct {
	plan.Walker
	found    scenario.Case
	warnings warnings

	steps int
	// procLives holds what the handles of each process end with.
	procLives map[string]*exprvalue.Life
	// born gives the order in which lives began; oldestEnded is the first of them that a step has ended.
	born        map[*exprvalue.Life]int
	oldestEnded int
	// abrupt holds the ends that copies outlive: a death, or a release by force.
	abrupt []*source.Place
	// hiddenAxes waits for the end of the case, which shows whether any step reads them.
	hiddenAxes []hiddenAxis
}

func (c *Checker) walk(found scenario.Case, header *yamleval.Scope, context *yamleval.Context, mode yamleval.Mode, record *plan.Plan) *walker {
	s := found.Scenario
	w := &walker{Walker: plan.Walker{Loader: c.loader, Context: context, Header: header, Plan: record}, found: found, warnings: c.warnings}
	w.Setup = c.loader.Setup(s, &yamleval.Reader{Context: context, Scope: header, Mode: mode})
	if w.Setup.Skip.Applies == yamleval.True {
		mode = yamleval.Skimming
	}
	_ = w.Walk(s, mode, w)
	w.reportHiddenAxes()

	w.found.Needs = w.found.Needs.With(w.Setup.Requires)
	w.found.MayNeed = w.found.MayNeed.With(w.found.Needs)
	w.found.Isolate = w.found.Isolate || w.Setup.Isolate
	w.found.Alone = w.found.Alone || slices.Contains(s.Labels, "large")
	w.found.ReadsHost = header.Find("host").Used
	return w
}

func (w *walker) Begin(s *scenario.Step) *plan.Failure {
	if w.steps++; w.steps > plan.MaxSteps {
		w.Context.Diagnostics.Abortf(s.Place(), "with its includes, the case has more than the limit of %d steps", plan.MaxSteps)
	}
	return nil
}

func (w *walker) Round(_ bool, body func(plan.Actor) *plan.Failure) (bool, *plan.Failure) {
	start, before := w.steps, w.oldestEnded
	w.oldestEnded = plan.MaxSteps
	defer func() { w.oldestEnded = min(w.oldestEnded, before) }()
	failed := body(w)
	return w.oldestEnded < start, failed
}

func (w *walker) Items(count int, _ plan.Together, item func(int, plan.Actor) *plan.Failure) *plan.Failure {
	for i := range count {
		_ = item(i, w)
	}
	return nil
}

func (w *walker) Warn(at source.Place, message string) { w.warnings.suspect(at, true, message) }

func (w *walker) Conclude(in *plan.Instance, out plan.Outcome) ([]any, *plan.Failure) {
	if in.Mode != yamleval.Skimming {
		w.findIdleChecks(in)
		w.found.Alone = w.found.Alone || in.Op.Alone
	}
	if !in.Wanted || len(out.Results) == 0 {
		return unknownResult, nil
	}
	named := make([]any, len(out.Results))
	for i, result := range out.Results {
		for _, field := range grammar.EveryResult.Fields {
			result.Fields[field.Name] = exprvalue.Unknown{}
		}
		if named[i] = result; !in.Allows(ops.OK) {
			named[i] = yamleval.Outline(grammar.EveryResult, nil, "", nil)
		}
	}
	in.Reader.Expect(in.Node.Get("expect"), in.Op.Named(), out.Results[0], in.Op.Name)
	return named, nil
}

var unknownResult = []any{exprvalue.Unknown{}}
