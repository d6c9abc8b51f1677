package plan

import (
	"cmp"
	"math/rand/v2"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/timing"
	"scenariorunner/schema/grammar"
)

// pollGrace lets a poll's last round end by itself, where a step cut short would lose its process.
const pollGrace = time.Second

// RepeatArgs gives the arguments of a repeat, and nil for any other step.
func (in *Instance) RepeatArgs() *grammar.RepeatArgs {
	args, _ := in.Args.Interface().(*grammar.RepeatArgs)
	return args
}

// Repeats reports whether the instance, or a block around it, is a repeat.
func (in *Instance) Repeats() bool {
	for step := in; step != nil; step = step.Block {
		if step.RepeatArgs() != nil {
			return true
		}
	}
	return false
}

// RoundCount gives how many rounds a repeat runs. known is false if only a run can count them.
func (in *Instance) RoundCount() (count int, known bool) {
	args := in.RepeatArgs()
	return int(args.Times.Value), in.Known() && args.Times.Set && !args.Until.Set
}

func (w *Walker) repeat(in *Instance) Outcome {
	if in.running() {
		return w.runRounds(in)
	}
	count, known := in.RoundCount()
	unroller, unrolls := in.Actor.(Unroller)
	if unrolls && known && in.Mode == yamleval.Checking {
		f := in.bodyFrame()
		unroller.Unroll(in, count, func(number int) bool { return w.round(in, f, number).changed })
	} else {
		w.checkRounds(in)
	}
	return in.outcome(nil, nil)
}

// checkRounds goes through a repeat before a run.
// One round stands for all, unless it ends a handle that the next round may take.
func (w *Walker) checkRounds(in *Instance) {
	if in.Step.Args.HasExpression() {
		in.Reader.Errorf(in.Step.Args, "the arguments of repeat must be written out")
	}
	f := in.bodyFrame()
	times := in.RepeatArgs().Times
	switch {
	case times.Set && !in.Known():
		f.Doubtful = true // times may turn out to be 0.
	case times.Set && times.Value == 0:
		f.Mode = yamleval.Skimming
	}

	first := w.round(in, f, exprvalue.Unknown{})
	count, known := in.RoundCount()
	if first.changed && known && count > 1 {
		w.round(in, f, exprvalue.Unknown{})
	}
}

// runRounds runs a repeat.
func (w *Walker) runRounds(in *Instance) Outcome {
	args := in.RepeatArgs()
	f := in.bodyFrame()
	start := clock.Now()
	// A repeat with only `until` polls. Its time limit is that of a step.
	polls := !args.Times.Set && !args.For.Set
	pollLimit := cmp.Or(in.Timeout, w.Setup.Timeout, w.Timeout)
	if polls {
		f.Deadline = in.Within(pollLimit + pollGrace)
	}

	var result grammar.RepeatResult
	var times roundTimes
	roundStart := start
	for !result.Met && hasNextRound(args, result.Rounds, roundStart.Sub(start)) {
		if failed := f.Overdue(); failed != nil {
			return Outcome{Failed: failed}
		}
		f.Round = int(result.Rounds) + 1
		round := w.round(in, f, int(result.Rounds))
		now := clock.Now()
		if polls && now.Sub(start) >= pollLimit && !round.failedByItself() {
			const format = "until did not come true within %s, in %d rounds"
			return Outcome{Failed: Failf(ops.Timeout, format, pollLimit, result.Rounds+1)}
		}
		if round.failed != nil {
			return Outcome{Failed: round.failed.inside("round %d of the repeat at %s", result.Rounds, in.Place())}
		}
		if in.Wanted {
			times.add(now.Sub(roundStart))
		}
		roundStart = now
		result.Met = round.met
		result.Rounds++
	}

	result.P50, result.P99 = times.percentiles()
	out := in.outcome(&result, f.Overdue())
	if args.Until.Set && !result.Met {
		return in.unmetOutcome(out, result.Rounds)
	}
	return out
}

// hasNextRound reports whether `times` and `for` allow another round, after some rounds that took this long.
func hasNextRound(args *grammar.RepeatArgs, rounds int64, elapsed time.Duration) bool {
	countReached := args.Times.Set && rounds == args.Times.Value
	timeReached := args.For.Set && rounds > 0 && elapsed >= args.For.Value
	return !countReached && !timeReached
}

// roundOutcome is how one round ended.
type roundOutcome struct {
	// met says that `until` held after the round.
	met bool
	// changed is as in [Actor.Round].
	changed bool
	failed  *Failure
}

// failedByItself reports whether the round has a failure that the end of a poll's time does not explain.
func (r roundOutcome) failedByItself() bool {
	return r.failed != nil && (r.failed.Code != ops.Timeout || r.failed.Mistake)
}

// round goes through one round. number is the value of its `index`.
func (w *Walker) round(in *Instance, around *Frame, number any) roundOutcome {
	index := in.Step.Args.Get("index")
	until := in.Step.Args.Get("until")
	var out roundOutcome
	steps := func(f *Frame) *Failure {
		if index != nil {
			f.Planned.noteLocal(index.Text)
			w.reader(f).Define(index, &yamleval.Binding{Value: number, Steps: f.Planned.ids()})
		}
		if failed := w.sequence(in.Body, f); failed != nil {
			return failed
		}
		if until == nil {
			return nil
		}
		w.ranStep = true
		out.met = w.reader(f).Condition(until) == yamleval.True
		return w.scenarioError(f)
	}
	out.changed, out.failed = in.Actor.Round(in.RepeatArgs().Keep, func(a Actor) *Failure {
		around.Actor = a
		return w.scoped(*around, steps)
	})
	return out
}

// maxRoundTimes bounds the memory of [roundTimes].
const maxRoundTimes = 1 << 17

// roundTimes holds the times of a repeat's rounds. Of very many rounds, it holds a uniform sample.
type roundTimes struct {
	sample []time.Duration
	seen   int
}

func (t *roundTimes) add(d time.Duration) {
	t.seen++
	if len(t.sample) < maxRoundTimes {
		t.sample = append(t.sample, d)
		return
	}
	if i := rand.IntN(t.seen); i < maxRoundTimes {
		t.sample[i] = d
	}
}

// percentiles gives the median and the 99th percentile in microseconds, or zeros if there was no round.
func (t *roundTimes) percentiles() (p50, p99 float64) {
	if len(t.sample) == 0 {
		return 0, 0
	}
	median, slow := timing.Percentiles(t.sample)
	return timing.Microseconds(median), timing.Microseconds(slow)
}
