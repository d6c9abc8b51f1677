package export

import (
	"fmt"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// maxSteps bounds the steps of a program, with its loops unrolled, by what a compiler gets through.
const maxSteps = 5000

const unknownValue = "a value that only a run can give"

// walker is the [plan.Actor] that writes a program.
type walker struct {
	plan.Walker
	program *program

	steps int
	// starts holds the line of the program at which each step last began.
	starts map[*scenario.Step]int
	// stops holds the steps that have stopped a process.
	stops []*plan.Instance
}

func (w *walker) refuse(at source.Place, format string, args ...any) {
	w.Context.Diagnostics.Addf(at, "export cannot write %s", fmt.Sprintf(format, args...))
}

func (w *walker) Begin(s *scenario.Step) *plan.Failure {
	if w.steps++; w.steps > maxSteps {
		w.Context.Diagnostics.Abortf(s.Place(), "export cannot write more than %d steps (a repeat counts once, unless it has index or keep, or ends what it did not make)", maxSteps)
	}
	w.starts[s] = len(w.program.lines)
	return nil
}

func (w *walker) Decided(s *scenario.Step, f *plan.Frame, truth yamleval.Truth) {
	if truth == yamleval.Undecided && f.Mode != yamleval.Skimming {
		w.refuse(s.Node.Get("if").Place, "a condition that only a run can decide")
	}
}

func (*walker) Warn(source.Place, string) {}

func (w *walker) Items(count int, _ plan.Together, item func(int, plan.Actor) *plan.Failure) *plan.Failure {
	for i := range count {
		_ = item(i, w)
	}
	return nil
}

func (w *walker) Round(keep bool, body func(plan.Actor) *plan.Failure) (bool, *plan.Failure) {
	p := w.program
	mark, before := len(p.handles), len(p.ended)
	if _ = body(w); !keep {
		p.end(mark, true)
	}
	return keep || slices.ContainsFunc(p.ended[before:], func(id int) bool { return id <= mark }), nil
}

// Unroll implements [plan.Unroller]. A round that leaves all as it was, and has no index, stands for the rest.
func (w *walker) Unroll(in *plan.Instance, times int, round func(number int) (changed bool)) {
	for number := 0; number < times && !w.Context.Diagnostics.Full(); number++ {
		start := len(w.program.lines)
		if changed := round(number); !changed && in.Step.Args.Get("index") == nil {
			if left := times - number; left > 1 {
				w.program.wrap(start, fmt.Sprintf("for (long round = 0; round < %d; round++) {", left), excerpt(in, 1))
			}
			return
		}
	}
}

func (w *walker) Do(in *plan.Instance) plan.Outcome {
	if in.Mode == yamleval.Skimming {
		return plan.Outcome{}
	}
	own := controls[in.Op.Name]
	if !in.Op.Control {
		own = nil
	}
	unwritten := func(use yamleval.Use) bool { return use.Object == nil || use.Object.Handle.ID == 0 }
	switch {
	case in.Op.Export == nil && own == nil:
		w.refuse(in.Place(), "%s", in.Op.Name)
	case !in.Known() || in.Proc == "" || slices.ContainsFunc(in.Handles, unwritten):
		// What a step that was refused would have given is unknown too.
		if w.Context.Diagnostics.Added() == 0 {
			w.refuse(in.Place(), "%s with %s", in.Op.Name, unknownValue)
		}
	default:
		s := &step{walker: w, in: in, given: map[string]any{}}
		if result := s.write(own); result != nil {
			return plan.Outcome{Results: []*exprvalue.Object{result}}
		}
	}
	return plan.Outcome{}
}

// controls writes the engine's own ops.
var controls = map[string]func(*step){
	"sleep":     func(s *step) { s.conduct("sleep_for(%v);", *s.in.Args.Interface().(*time.Duration)) },
	"proc.exit": func(s *step) { s.signal(grammar.SignalKill) },
	"proc.kill": func(s *step) {
		s.signal(s.in.Op.Args.Field("signal").In(s.in.Args.Elem()).Interface().(grammar.Signal))
	},
}

func (s *step) signal(signal grammar.Signal) {
	names := map[grammar.Signal]ops.CExpr{grammar.SignalKill: "SIGKILL", grammar.SignalStop: "SIGSTOP", grammar.SignalCont: "SIGCONT"}
	process := s.program.process(s.in.Proc)
	process.stopped = signal == grammar.SignalStop
	if process.stopped {
		s.stops = append(s.stops, s.in)
	}
	if s.conduct("signal_process(%v, %v);", ops.CExpr(process.constant), names[signal]); signal == grammar.SignalKill {
		process.ended = true
		s.program.ended = append(s.program.ended, 0)
	}
}

// thaw lets the processes that are still stopped go on, as the end of a case does before it checks them.
func (w *walker) thaw() {
	for _, in := range w.stops {
		process := w.program.process(in.Proc)
		if !process.stopped {
			continue
		}
		process.stopped = false
		statement := w.program.format("signal_process(%v, SIGCONT);", ops.CExpr(process.constant))
		w.program.comment([]string{"// A process that is still stopped goes on."})
		w.program.emit(part{step: in, statements: []string{statement}})
	}
}

func (w *walker) Conclude(in *plan.Instance, out plan.Outcome) ([]any, *plan.Failure) {
	if in.Mode != yamleval.Skimming {
		w.checkKeys(in)
		w.writeLanguage(in)
	}
	if len(out.Results) == 0 {
		return []any{exprvalue.Unknown{}}, nil
	}
	for _, field := range grammar.EveryResult.Fields {
		out.Results[0].Fields[field.Name] = exprvalue.Unknown{}
	}
	return []any{out.Results[0]}, nil
}

// checkKeys refuses what stands beside any op, and cannot be written.
func (w *walker) checkKeys(in *plan.Instance) {
	var parallel bool
	if in.Parallel != nil && (!in.Reader.Key(grammar.Step, in.Node, "parallel", &parallel) || parallel) {
		w.refuse(in.Parallel.Place, "parallel")
	}
	if in.Doubtful && in.Each != nil && w.Context.Diagnostics.Added() == 0 {
		w.refuse(in.Each.Place, unknownValue)
	}
	if n := in.Node.Get("timeout"); n != nil && in.Timeout == 0 {
		w.refuse(n.Place, unknownValue)
	}
	if in.CodesUnknown {
		w.refuse(in.Node.Get("error").Place, unknownValue)
	} else if slices.Contains(in.Codes, ops.Crash) {
		w.refuse(in.Node.Get("error").Place, "a crash that is expected")
	}
}

// writeLanguage finishes the ops that the walk itself carries out.
func (w *walker) writeLanguage(in *plan.Instance) {
	holdsSteps := in.Op == grammar.Repeat || in.Op == grammar.Include || in.Op == grammar.Block
	for _, key := range []string{"error", "expect"} {
		if n := in.Node.Key(key); n != nil && (holdsSteps || in.Op == grammar.Assert || in.Op == grammar.Let) {
			w.refuse(n.Place, "%s beside %s", key, in.Op.Name)
		}
	}
	switch args, _ := in.Args.Interface().(*grammar.RepeatArgs); {
	case in.Op == grammar.Metric:
		w.refuse(in.Place(), "%s", in.Op.Name)
	case in.Op == grammar.Repeat && (!args.Times.Set || args.Until.Set || !in.Known()):
		w.refuse(in.Place(), "a repeat whose rounds only a run can count")
	case in.Op == grammar.Assert:
		for _, condition := range in.Step.Args.Each() {
			if truth, explanation := in.Reader.Assertion(condition); truth == yamleval.Undecided {
				w.refuse(condition.Place, "an assert that only a run can decide (expect can check a result)")
			} else if truth == yamleval.False {
				w.program.comment(excerpt(in, 1))
				w.program.emit(part{step: in, statements: []string{w.program.failure(ops.Mismatch, explanation)}})
			}
		}
	case holdsSteps && in.Timeout > 0:
		start := w.starts[in.Step]
		w.program.lines = slices.Insert(w.program.lines, start, w.program.format("double outer = start_limit(%v);", in.Timeout))
		w.program.emit(part{step: in, statements: []string{"end_limit(outer);"}})
		w.program.wrap(start, "{", excerpt(in, 1))
	}
}
