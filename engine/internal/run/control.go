package run

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/value"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// control runs one of the engine's own steps.
func (x *execution) control(r *eval.Reader, call *scenario.Call, f frame) outcome {
	var result any = &ops.None{}
	var failed *failure
	f.proc, f.deadline = call.Proc, f.within(call.Timeout)
	switch call.Op.Control {
	case form.Assert:
		failed = x.assert(r, call.Step)
	case form.Sleep:
		failed = x.sleep(*call.Args.Interface().(*time.Duration), f)
	case form.Repeat:
		result, failed = x.repeat(call, f)
	case form.Include:
		return x.include(r, call, f)
	case form.Kill, form.Exit:
		failed = x.signal(r, call)
	case form.Log:
		result = &form.LogResult{Text: x.proc(call.Target(r, x.setup.Procs)).log()}
	}
	if failed != nil || len(call.Node.Keys) == 1 && x.Trace == nil {
		return outcome{failed: failed}
	}
	return outcome{results: []*value.Object{eval.Result(call.Op.Result, reflect.ValueOf(result).Elem(), nil)}}
}

func (x *execution) assert(r *eval.Reader, s *scenario.Step) *failure {
	for _, condition := range s.Args.Each() {
		switch truth, explanation := r.Assertion(condition); truth {
		case eval.False:
			return &failure{Error: *ops.Errorf(ops.Mismatch, "%s", explanation), place: condition.Place}
		case eval.Undecided:
			return x.mistake()
		}
	}
	return nil
}

func (x *execution) sleep(d time.Duration, f frame) *failure {
	if d == 0 {
		return nil
	}
	if clock.Await(x.ctx.Done(), f.within(d)) {
		return &failure{Error: *ops.Classify(x.ctx.Err())}
	}
	return f.overdue()
}

// overdue gives a failure if the frame's deadline has passed.
func (f frame) overdue() *failure {
	if f.deadline.IsZero() || clock.Now().Before(f.deadline) {
		return nil
	}
	return &failure{Error: *ops.Errorf(ops.Timeout, "the time that timeout gives is up")}
}

func (x *execution) repeat(call *scenario.Call, f frame) (*form.RepeatResult, *failure) {
	args, written := call.Args.Interface().(*form.RepeatArgs), call.Step.Args
	index, until, outer := written.Get("index"), written.Get("until"), f.scope
	start, result := clock.Now(), &form.RepeatResult{}
	more := func() bool {
		if args.Times.Set {
			return result.Rounds < args.Times.Value
		}
		return result.Rounds == 0 || clock.Now().Sub(start) < args.For.Value
	}
	var marks []uint64
	named := x.named
	for done := false; !done && more(); result.Rounds++ {
		if failed := f.overdue(); failed != nil {
			return nil, failed
		}
		marks = marks[:0]
		for _, p := range x.procs {
			marks = append(marks, p.lastID)
		}
		f.scope = outer.Inner()
		r := &eval.Reader{Context: x.context, Scope: f.scope}
		if index != nil {
			r.Define(index, &eval.Binding{Value: int(result.Rounds)})
		}
		failed := x.sequence(call.Body, f)
		if failed == nil && until != nil {
			done, failed = r.Condition(until) == eval.True, x.mistake()
		}
		x.named = named
		if failed == nil && !args.Keep {
			failed = x.tidy(worker.EndRound, marks, "on release, when the round ended")
		}
		if failed != nil {
			failed.context = append(failed.context, fmt.Sprintf("round %d of the repeat at %s", result.Rounds, call.Place()))
			return nil, failed
		}
	}
	return result, f.overdue()
}

func (x *execution) include(r *eval.Reader, call *scenario.Call, f frame) outcome {
	at := call.PlaceOf("file")
	included, err := x.Loader.Include(at.File, call.Args.Interface().(*form.IncludeArgs).File)
	if err != nil {
		return outcome{failed: &failure{Error: *ops.Classify(err), place: at}}
	}
	inclusion := call.Enter(r, included, x.header)
	if as := call.Node.Get("as"); as != nil {
		f.prefix += as.Each()[0].Text + "."
	}
	f.scope = inclusion.Made
	failed := x.mistake()
	if failed == nil {
		failed = cmp.Or(x.sequence(included.Steps, f), f.overdue())
	}
	if failed != nil {
		failed.context = append(failed.context, fmt.Sprintf("included at %s", call.Place()))
		return outcome{failed: failed}
	}
	return outcome{results: []*value.Object{call.Leave(r, inclusion)}}
}

var signalVerbs = map[form.Signal]worker.Verb{form.SignalKill: worker.Kill, form.SignalStop: worker.Stop}

func (x *execution) signal(r *eval.Reader, call *scenario.Call) *failure {
	name := call.Target(r, x.setup.Procs)
	if name == "" {
		return x.mistake()
	}
	p, limit := x.proc(name), cmp.Or(call.Timeout, x.limit())
	if err := x.start(p); err != nil {
		return &failure{Error: *ops.Classify(err), proc: name}
	}
	verb, sends := worker.Exit, true
	if kill, ok := call.Args.Interface().(*form.KillArgs); ok {
		verb, sends = signalVerbs[kill.Signal]
	}
	var err error
	switch {
	case p.worker.Exited():
		err = &worker.Lost{How: p.worker.Death() + " before this step"}
	case sends:
		err = p.worker.Signal(verb, limit)
	default:
		err = p.worker.Continue(limit)
	}
	if err != nil {
		return &failure{Error: *x.lose(p, err), proc: name}
	}
	if verb == worker.Kill || verb == worker.Exit {
		x.bury(p)
	}
	return nil
}
