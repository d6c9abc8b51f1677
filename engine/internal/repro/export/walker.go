package export

import (
	"fmt"
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// maxSteps bounds the steps of a program, with its loops unrolled, so that a compiler gets through it.
const maxSteps = 5000

const unknownValue = "a value that only a run can give"

// walker is the [plan.Actor] that writes a program.
type walker struct {
	plan.Walker
	draft *draft

	// steps counts the steps so far.
	steps int
	// starts holds the index in [draft.lines] at which each step last began.
	starts map[*scenario.Step]int
	// kills counts the steps that have ended a process.
	kills int
}

func (w *walker) refuse(at source.Place, format string, args ...any) {
	w.Context.Diagnostics.Addf(at, "export cannot write %s", fmt.Sprintf(format, args...))
}

// hasRefused reports whether a step has been refused. Values that are unknown may then merely follow from that.
func (w *walker) hasRefused() bool {
	return w.Context.Diagnostics.Added() > 0
}

// Begin implements [plan.Actor].
func (w *walker) Begin(s *scenario.Step) *plan.Failure {
	w.steps++
	if w.steps > maxSteps {
		const format = "export cannot write more than %d steps " +
			"(a repeat counts once, unless it has index or keep, or ends what it did not make)"
		w.Context.Diagnostics.Abortf(s.Place(), format, maxSteps)
	}
	w.starts[s] = len(w.draft.lines)
	return nil
}

// Decided implements [plan.Actor].
func (w *walker) Decided(s *scenario.Step, f *plan.Frame, truth yamleval.Truth) {
	if truth == yamleval.Undecided && f.Mode != yamleval.Skimming {
		w.refuse(s.Node.Get("if").Place, "a condition that only a run can decide")
	}
}

// Warn implements [plan.Actor]. The check has given the warnings already.
func (*walker) Warn(source.Place, string) {}

// Items implements [plan.Actor].
func (w *walker) Items(count int, _ plan.Together, item func(int, plan.Actor) *plan.Failure) *plan.Failure {
	for i := range count {
		_ = item(i, w)
	}
	return nil
}

// Round implements [plan.Actor].
func (w *walker) Round(keep bool, body func(plan.Actor) *plan.Failure) (bool, *plan.Failure) {
	handlesBefore := len(w.draft.handles)
	killsBefore := w.kills
	endedOlder := w.draft.lives.Round(func() { _ = body(w) })
	if !keep {
		w.draft.endRound(w.draft.handles[handlesBefore:])
	}
	// The program has a constant for each life of a process, so a loop cannot start a process again.
	killed := w.kills > killsBefore
	return keep || endedOlder || killed, nil
}

// Unroll implements [plan.Unroller]. A round that changes nothing, and has no index, becomes a loop for the rest.
func (w *walker) Unroll(in *plan.Instance, times int, round func(number int) (changed bool)) {
	hasIndex := in.Step.Args.Get("index") != nil
	for number := 0; number < times && !w.Context.Diagnostics.Full(); number++ {
		start := len(w.draft.lines)
		changed := round(number)
		if changed || hasIndex {
			continue
		}
		if left := times - number; left > 1 {
			w.draft.wrap(start, fmt.Sprintf("for (long round = 0; round < %d; round++) {", left), opLine(in))
		}
		return
	}
}

// Do implements [plan.Actor].
func (w *walker) Do(in *plan.Instance) plan.Outcome {
	if in.Mode == yamleval.Skimming {
		return plan.Outcome{}
	}
	if in.Op.Export == nil {
		w.refuse(in.Place(), "%s", in.Op.Name)
		return plan.Outcome{}
	}
	undeclared := func(use yamleval.Use) bool { return use.Object == nil || use.Object.Handle.ID == 0 }
	if !in.Known() || in.Proc == "" || slices.ContainsFunc(in.Handles, undeclared) {
		if !w.hasRefused() {
			w.refuse(in.Place(), "%s with %s", in.Op.Name, unknownValue)
		}
		return plan.Outcome{}
	}

	step := &stepWriter{walker: w, in: in, given: map[string]any{}}
	result := step.write()
	if result == nil {
		return plan.Outcome{}
	}
	return plan.Outcome{Results: []*exprvalue.Object{result}}
}

// continueStoppedProcesses lets the processes that are still stopped go on, as a run does before it checks them.
func (w *walker) continueStoppedProcesses() {
	for _, p := range w.draft.processes {
		if p.stoppedBy == nil {
			continue
		}
		statement := w.draft.format("signal_process(%v, SIGCONT);", p.first.constant)
		w.draft.emitComment("// A process that is still stopped goes on.")
		w.draft.emit(part{step: p.stoppedBy, statements: []string{statement}})
	}
}

// Conclude implements [plan.Actor].
func (w *walker) Conclude(in *plan.Instance, out plan.Outcome) ([]any, *plan.Failure) {
	if in.Mode != yamleval.Skimming {
		w.checkKeys(in)
		if in.OfLanguage() {
			w.finishLanguageStep(in)
		}
	}
	if len(out.Results) == 0 {
		return []any{exprvalue.Unknown{}}, nil
	}
	result := out.Results[0]
	for _, field := range grammar.EveryResult.Fields {
		result.Fields[field.Name] = exprvalue.Unknown{}
	}
	return []any{result}, nil
}

// checkKeys refuses the keys beside an op that cannot be written.
func (w *walker) checkKeys(in *plan.Instance) {
	if in.Parallel != nil {
		var parallel bool
		known := in.Reader.Key(grammar.Step, in.Node, "parallel", &parallel)
		if parallel || !known {
			w.refuse(in.Parallel.Place, "parallel")
		}
	}
	if in.Doubtful && in.Each != nil && !w.hasRefused() {
		w.refuse(in.Each.Place, unknownValue)
	}
	if timeout := in.Node.Get("timeout"); timeout != nil && in.Timeout == 0 {
		w.refuse(timeout.Place, unknownValue)
	}
	if in.CodesUnknown {
		w.refuse(in.Node.Get("error").Place, unknownValue)
	} else if slices.Contains(in.Codes, ops.Crash) {
		w.refuse(in.Node.Get("error").Place, "a crash that is expected")
	}
}

// finishLanguageStep writes or refuses a step that the walk itself has carried out. Its body is written already.
func (w *walker) finishLanguageStep(in *plan.Instance) {
	if in.Figures != nil {
		w.refuse(in.Place(), "%s", in.Op.Name)
		return
	}
	for _, name := range []string{"error", "expect"} {
		if key := in.Node.Key(name); key != nil {
			w.refuse(key.Place, "%s beside %s", name, in.Op.Name)
		}
	}
	if in.RepeatArgs() != nil {
		if _, known := in.RoundCount(); !known {
			w.refuse(in.Place(), "a repeat whose rounds only a run can count")
		}
	}
	w.writeConditions(in)
	if in.HoldsSteps() && in.Timeout > 0 {
		w.limitBlock(in)
	}
}

// writeConditions decides the conditions of an assert now. A condition that is false becomes a step that fails.
func (w *walker) writeConditions(in *plan.Instance) {
	for _, condition := range in.Conditions() {
		truth, explanation := in.Reader.Assertion(condition)
		switch truth {
		case yamleval.Undecided:
			w.refuse(condition.Place, "an assert that only a run can decide (expect can check a result)")
		case yamleval.False:
			w.draft.emitComment(opLine(in))
			w.draft.emit(part{step: in, statements: []string{w.draft.failure(ops.Mismatch, explanation)}})
		}
	}
}

// limitBlock puts the lines of a block under the block's timeout.
func (w *walker) limitBlock(in *plan.Instance) {
	start := w.starts[in.Step]
	w.draft.lines = slices.Insert(w.draft.lines, start, w.draft.format("double outer = start_limit(%v);", in.Timeout))
	w.draft.emit(part{step: in, statements: []string{"end_limit(outer);"}})
	w.draft.wrap(start, "{", opLine(in))
}
