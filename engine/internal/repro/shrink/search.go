package shrink

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/repro/minimize"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// search is the state of one shrinking.
type search struct {
	*Job
	minimize.Minimizer[candidate]

	// seen is the run in which the best draft failed.
	seen *outcome
	// chances is how many runs a candidate may spend without failing. It is 0 for a failure that always comes.
	chances int
	// short, if set, is the timeout that the failing step has in place of its own.
	short time.Duration
	// refused holds the candidates that ran to their end without the failure.
	refused map[refusal]bool
	// hung holds the texts that were cut short since a pass last began to drop steps. A busy machine may be why, so they get another chance.
	hung    map[string]bool
	started time.Time
	runs    int
}

// candidate is a draft, with how much its failure may differ from the best draft's.
type candidate struct {
	draft     *yamltree.Node
	tolerance tolerance
	// sameItems says that no item of a list has a new value.
	sameItems bool
	// was gives the id that each step has in the best draft, if the ids are new.
	was map[stepID]stepID
}

type refusal struct {
	text      string
	tolerance tolerance
}

// shortTimeouts lists the timeouts to try in place of a long one.
var shortTimeouts = []time.Duration{100 * time.Millisecond, time.Second}

// begin sees a draft fail as the case did, whatever that takes of the budget.
// A step that times out gets each of the short times first, in case it then fails in the same way.
func (s *search) begin(ctx context.Context, d *yamltree.Node, short []time.Duration) error {
	const mostRuns = 50
	was := s.Failed.Failure
	for run := 1; ; run++ {
		// At the end of a case the scenario's timeout holds, and the shortest would be too short for its steps.
		if s.short = 0; was.Code == ops.Timeout && run <= len(short) && s.original() > 3*short[run-1] && (run > 1 || !s.atEnd()) {
			s.short = short[run-1]
		}
		t, err := s.prepare(s.shortened(d))
		if err != nil {
			return fmt.Errorf("the case cannot be written as one file: %w", err)
		}
		out := s.run(ctx, t)
		if now := out.result.Failure; out.failure != nil && now.Op == was.Op && now.Title == was.Title {
			s.Best, s.seen = candidate{draft: d}, out
			s.Progress("it has failed as one file")
			return nil
		} else if ctx.Err() != nil {
			return ErrInterrupted
		} else if s.short == 0 && (run >= mostRuns || s.Minimizer.Budget.Err() != nil) {
			return fmt.Errorf("written as one file and run alone, the case did not fail that way in %s: it ends with %s", describe.Count(run, "run"),
				cmp.Or(describe.Verdict(&out.result), string(out.result.Status)))
		} else if s.short == 0 {
			s.Runs++
		}
	}
}

func (j *Job) atEnd() bool { return j.Failed.Failure.Phase == string(plan.CaseEnd) }

// original is how long the case took to fail.
func (j *Job) original() time.Duration {
	return time.Duration(j.Failed.DurationS * float64(time.Second))
}

// reduce makes the best draft of the whole one, and gives notes for its reader.
func (s *search) reduce(ctx context.Context, whole *yamltree.Node, short []time.Duration) (notes []string, err error) {
	if err := s.begin(ctx, whole, short); err != nil {
		return nil, err
	}
	if s.minimise(); s.short > 0 {
		// A step that is merely slow runs out of a short time too, so only a wait for a message may keep that.
		cut, seen := s.short, s.seen
		s.short = 0
		switch confirmed := s.fails(ctx, candidate{draft: s.Best.draft}, 1, s.original()); {
		case confirmed && seen.awaits:
			s.seen, notes = seen, append(notes, fmt.Sprintf("The timeout is cut to %s. It also fails with the original one.", cut))
		case !confirmed && ctx.Err() != nil:
			notes = append(notes, fmt.Sprintf("The timeout is cut to %s. There was no time left to try the original one.", cut))
		case !confirmed:
			return s.reduce(ctx, whole, nil)
		}
	}
	if s.chances > 0 {
		notes = append(notes, fmt.Sprintf("It fails only sometimes: run it with --repeat %d.", 2*s.chances))
	}
	return notes, nil
}

func (s *search) minimise() {
	// Slow cases are first taken at their word, and measured once they are small.
	if s.Runs > 1 || s.seen.took < s.Job.Budget/100 {
		s.measure()
	}
	s.simplify()
	if s.chances == 0 && s.seen.took < s.Job.Budget/100 && s.measure() {
		clear(s.refused)
		s.simplify()
	}
}

// simplify runs the passes. Then it unrolls all loops, or none, or one, and keeps what the passes make of that if it is shorter.
func (s *search) simplify() {
	s.Settle(s.passes()...)
	unroll := func(loops func(stepID) bool) {
		const mostSteps = 1000
		best, seen, c := s.Best, s.seen, s.unroll(loops)
		if len(c.draft.Get("steps").Items) <= mostSteps && s.Try(c) {
			if s.Settle(s.passes()...); len(s.seen.text) > len(seen.text) {
				s.Best, s.seen = best, seen
			}
		}
	}
	unroll(func(stepID) bool { return true })
	unroll(func(stepID) bool { return false })
	for i := 0; i < s.seen.plan.Len(); i++ {
		if loop := slices.Collect(s.seen.plan.All())[i]; loop.Written.Op == grammar.Repeat || loop.Written.Each != nil {
			id := s.seen.id(loop)
			unroll(func(other stepID) bool { return other == id })
		}
	}
}

// measure finds how often the best draft fails, and reports whether that is only sometimes.
func (s *search) measure() bool {
	const enoughFailures = 6
	limit, cancel := context.WithTimeout(s.Minimizer.Budget, s.Job.Budget/5)
	defer cancel()
	runs, failures := s.Runs, 1
	for failures < enoughFailures {
		out := s.run(limit, s.seen.trial)
		if limit.Err() != nil {
			break
		} else if runs++; out.step == s.seen.step && alike(s.seen.failure, out.failure, anyCounts) {
			failures++
		}
	}
	if failures < runs {
		s.chances = int(math.Ceil(4 * float64(runs) / float64(failures)))
		s.Progress(fmt.Sprintf("it failed in %d of %d runs, so each candidate gets up to %d", failures, runs, s.chances))
	}
	return failures < runs
}

// shortened gives a draft with the short timeout, if there is one.
func (s *search) shortened(draft *yamltree.Node) *yamltree.Node {
	limit := func(n *yamltree.Node) *yamltree.Node { return n.With(literal(s.short, nil), "timeout") }
	if s.short > 0 && s.atEnd() {
		return limit(draft)
	}
	return onEntries(draft, s.isShortened, limit)
}

// isShortened reports whether a step has the short timeout in place of its own.
func (s *search) isShortened(id stepID) bool {
	at, was := id.Place, s.Failed.Failure
	return s.short > 0 && !s.atEnd() && at.File != nil && at.File.Name == was.File && int(at.Line) == was.Line && int(at.Column) == was.Column
}

// fails reports whether a new candidate fails as the best draft does, so many times. If so, its run becomes the one seen.
// It may hang where the case did not, so it gets only a few times what it should take.
func (s *search) fails(ctx context.Context, c candidate, times int, takes time.Duration) bool {
	t, err := s.prepare(s.shortened(c.draft))
	if err != nil || t.text == s.seen.text || s.hung[t.text] || s.refused[refusal{t.text, c.tolerance}] {
		return false
	}
	var slowest *outcome
	for failures, unmet := 0, 0; failures < times; {
		limit, cancel := context.WithTimeout(ctx, 2*takes+300*time.Millisecond)
		out := s.run(limit, t)
		cut := limit.Err() != nil
		cancel()
		if s.runs++; s.seen.recurs(out, c) {
			if failures++; slowest == nil || out.took > slowest.took {
				slowest = out
			}
		} else if unmet++; unmet > s.chances || ctx.Err() != nil {
			s.hung[t.text], s.refused[refusal{t.text, c.tolerance}] = cut, !cut && s.chances == 0
			return false
		}
	}
	s.seen = slowest
	s.Progress(fmt.Sprintf("%s, %d bytes, after %s and %s", describe.Count(slowest.plan.Len(), "step"), len(t.text),
		describe.Count(s.runs, "run"), time.Since(s.started).Round(100*time.Millisecond)))
	return true
}

func (s *search) thinBy(count func(candidate) int, without func(c candidate, from, to int) candidate) {
	parts := minimize.Parts[candidate]{Count: count, Without: without}
	s.Thin(parts)
	s.ThinNeighbors(parts)
}
