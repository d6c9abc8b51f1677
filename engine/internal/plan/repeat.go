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

func (w *Walker) repeat(in *Instance) Outcome {
	args, f := in.Args.Interface().(*grammar.RepeatArgs), in.inner()
	if !f.running() {
		w.foresee(in, args, f)
		return in.gives(nil, nil)
	}
	start, polls := clock.Now(), !args.Times.Set && !args.For.Set
	limit := cmp.Or(in.Timeout, w.Setup.Timeout, w.Timeout)
	if polls {
		f.Deadline = in.Within(limit + pollGrace)
	}
	var result grammar.RepeatResult
	var rounds sample
	for before := start; !result.Met; result.Rounds++ {
		if args.Times.Set && result.Rounds == args.Times.Value || args.For.Set && result.Rounds > 0 && before.Sub(start) >= args.For.Value {
			break
		}
		if failed := f.Overdue(); failed != nil {
			return Outcome{Failed: failed}
		}
		var failed *Failure
		result.Met, _, failed = w.round(in, f, int(result.Rounds))
		now := clock.Now()
		if polls && now.Sub(start) >= limit && (failed == nil || failed.Code == ops.Timeout && !failed.Mistake) {
			return Outcome{Failed: Failf(ops.Timeout, "until did not come true within %s, in %d rounds", limit, result.Rounds+1)}
		} else if failed != nil {
			return Outcome{Failed: failed.inside("round %d of the repeat at %s", result.Rounds, in.Place())}
		}
		if in.Wanted {
			rounds.add(now.Sub(before))
		}
		before = now
	}
	if len(rounds.times) > 0 {
		p50, p99 := timing.Percentiles(rounds.times)
		result.P50, result.P99 = timing.Microseconds(p50), timing.Microseconds(p99)
	}
	out := in.gives(&result, f.Overdue())
	if args.Until.Set && !result.Met {
		return w.demandLook(in, out, result.Rounds)
	}
	return out
}

// Repeats reports whether the instance, or a block around it, is a repeat.
func (in *Instance) Repeats() bool {
	return in != nil && (in.Op == grammar.Repeat || in.Block.Repeats())
}

// foresee checks a repeat. One round stands for all, unless it leaves the next one less to work with.
func (w *Walker) foresee(in *Instance, args *grammar.RepeatArgs, f *Frame) {
	if in.Step.Args.HasExpression() {
		in.Reader.Errorf(in.Step.Args, "the arguments of repeat must be written out")
	}
	counted := args.Times.Set && in.Known()
	if f.Doubtful = f.Doubtful || args.Times.Set && !counted; counted && args.Times.Value == 0 {
		f.Mode = yamleval.Skimming
	}
	if _, changed, _ := w.round(in, f, exprvalue.Unknown{}); changed && counted && args.Times.Value > 1 && !args.Until.Set {
		_, _, _ = w.round(in, f, exprvalue.Unknown{})
	}
}

// round goes through one round, and reports whether `until` then holds.
func (w *Walker) round(in *Instance, f *Frame, number any) (met, changed bool, failed *Failure) {
	index, until := in.Step.Args.Get("index"), in.Step.Args.Get("until")
	changed, failed = in.Actor.Round(in.Args.Interface().(*grammar.RepeatArgs).Keep, func(a Actor) *Failure {
		f.Actor = a
		return w.scoped(*f, func(f *Frame) *Failure {
			if index != nil {
				f.Planned.noteLocal(index.Text)
				w.reader(f).Define(index, &yamleval.Binding{Value: number, Steps: f.Planned.ids()})
			}
			if failed := w.sequence(in.Body, f); failed != nil || until == nil {
				return failed
			}
			w.ranStep = true
			met = w.reader(f).Condition(until) == yamleval.True
			return w.scenarioError(f)
		})
	})
	return met, changed, failed
}

// sample holds the times of a repeat's rounds or, of very many, a fair draw.
type sample struct {
	times []time.Duration
	seen  int
}

func (s *sample) add(d time.Duration) {
	const most = 1 << 17
	if s.seen++; len(s.times) < most {
		s.times = append(s.times, d)
	} else if i := rand.IntN(s.seen); i < most {
		s.times[i] = d
	}
}
