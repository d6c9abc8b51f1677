package shrink

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/repro/minimize"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// search is the state of one shrinking.
type search struct {
	minimize.Minimizer[candidate]
	task *Task

	// seen is the run in which the best draft failed.
	seen *outcome
	// tally counts the runs of the best draft when it was last measured.
	tally minimize.Tally
	// chances is how many runs of a candidate may pass before the candidate is refused.
	chances int
	// refused holds the candidates that have used up their chances.
	refused map[refusal]bool
	// lowered holds the numbers that have been searched for their threshold.
	lowered map[lowering]bool

	// The fields below save time that would be spent waiting: see timeouts.go.
	// shortTimeout, if set, replaces the timeout of the step that times out.
	shortTimeout time.Duration
	// pace, if set, limits the steps of a case that crashes.
	pace *pace

	started time.Time
	runs    int
	// stepsAtStart counts the steps of the whole draft.
	stepsAtStart int
}

// candidate is a draft that may become the best.
type candidate struct {
	draft *yamltree.Node
	// tolerance is how much its failure may differ from the best draft's.
	tolerance tolerance
	// sameItems says that no item of a list has a new value.
	sameItems bool
	// mustPass lists the steps that the change could harm. They must pass in the candidate's run.
	mustPass []stepID
	// originals gives the id that each step has in the best draft, if the ids are new.
	originals map[stepID]stepID
}

// original gives the id that a step of the candidate has in the best draft.
func (c candidate) original(id stepID) stepID { return cmp.Or(c.originals[id], id) }

type refusal struct {
	text      string
	tolerance tolerance
}

func newSearch(budget context.Context, task *Task) *search {
	s := &search{
		task:    task,
		tally:   minimize.Tally{Failures: 1, Passes: task.Runs - 1},
		chances: 1,
		refused: map[refusal]bool{},
		lowered: map[lowering]bool{},
		started: time.Now(),
	}
	s.Budget = budget
	s.Fails = s.fails
	return s
}

// reduce makes the whole draft as small as it can, and gives notes for the result's reader.
func (s *search) reduce(ctx context.Context, whole *yamltree.Node) ([]string, error) {
	if err := s.beginHastily(ctx, whole); err != nil {
		return nil, err
	}
	s.minimize()
	notes, confirmed := s.confirmWithRealTimeouts(ctx)
	if !confirmed {
		// The shorter timeouts have led the search astray, so it starts again without them.
		s.forgetRefusals()
		if err := s.begin(ctx, whole); err != nil {
			return nil, err
		}
		s.minimize()
	}

	if s.tally.Passes > 0 {
		notes = append(notes, fmt.Sprintf("It fails only sometimes: run it with --repeat %d.", s.tally.RunsFor(8)))
	}
	hasVariables := len(keysOf(s.Best.draft.Get("env"))) > 0
	if hasVariables && !s.seen.causes.setupMatters && !s.seen.setupMayChange() {
		notes = append(notes, "Its variables stay, because a step that the failure cuts off may need them.")
	}
	return notes, nil
}

// begin runs the whole draft until it fails as the case did, however much of the budget that takes.
func (s *search) begin(ctx context.Context, whole *yamltree.Node) error {
	const mostRuns = 50
	for run := 1; ; run++ {
		out, err := s.tryToBegin(ctx, whole)
		if err != nil || out == s.seen {
			return err
		}
		if run >= mostRuns || s.Budget.Err() != nil {
			ending := cmp.Or(describe.Verdict(&out.result), string(out.result.Status))
			return fmt.Errorf(
				"written as one file and run alone, the case did not fail that way in %s: it ends with %s",
				describe.Count(run, "run"), ending)
		}
		s.tally.Passes++
	}
}

// tryToBegin runs the whole draft once. If it fails as the case did, it becomes the best, and its run the one seen.
func (s *search) tryToBegin(ctx context.Context, whole *yamltree.Node) (*outcome, error) {
	t, err := s.task.prepare(s.withShortTimeout(whole))
	if err != nil {
		return nil, fmt.Errorf("the case cannot be written as one file: %w", err)
	}
	out := s.run(ctx, t)
	was, now := s.task.Failed.Failure, out.result.Failure
	if out.failure != nil && now.Title == was.Title && (now.Op == was.Op || was.Code == ops.Crash) {
		s.Best = candidate{draft: whole}
		s.seen = out
		s.stepsAtStart = t.checked.Len()
		s.task.Progress("it has failed as one file of " + describe.Count(s.stepsAtStart, "step"))
		return out, nil
	}
	if ctx.Err() != nil {
		return nil, ErrInterrupted
	}
	return out, nil
}

// The rate of a failure is measured until it has been seen this often: few for a rough rate, many for a closer one.
const (
	fewFailures  = 6
	manyFailures = 20
)

// minimize simplifies the best draft, with enough runs of each candidate for a failure that comes only sometimes.
func (s *search) minimize() {
	// A large draft has many ways to get smaller, so it does no harm to miss a few of them.
	// A slow case is taken at its word until it is small.
	if s.tally.Passes > 0 || s.isQuick() {
		s.measure(fewFailures)
	}
	s.chances = s.tally.RunsFor(1)
	s.simplify()

	// The small draft may fail more often than the large one did, or less often.
	hasPassed := s.tally.Passes > 0
	worthMeasuring := hasPassed || s.isQuick()
	if !worthMeasuring || s.Budget.Err() != nil {
		return
	}
	enoughFailures := fewFailures
	if hasPassed {
		// A short streak of failures does not show that the failure has become steady.
		enoughFailures = s.affordableRuns(fewFailures, manyFailures)
	}
	s.tally = minimize.Tally{Failures: 1}
	s.measure(enoughFailures)
	if s.tally.Passes > 0 {
		// This is the last pass, so a candidate that passes by luck leaves a needless step in the result.
		// Each candidate therefore gets more runs than the measured rate asks for, if they are cheap.
		s.chances = s.affordableRuns(s.tally.RunsFor(3), s.tally.RunsFor(manyFailures))
		s.forgetRefusals()
		s.simplify()
	}
}

// forgetRefusals gives every candidate another chance, after a change in how candidates are run.
func (s *search) forgetRefusals() {
	clear(s.refused)
	clear(s.lowered)
}

// spareTime is the small part of the budget that may go to being surer about one draft.
func (s *search) spareTime() time.Duration { return s.task.Budget / 100 }

// isQuick reports whether a run of the best draft fits into the spare time.
func (s *search) isQuick() bool { return s.seen.took < s.spareTime() }

// affordableRuns gives how many runs of the best draft fit into the spare time, within two bounds.
func (s *search) affordableRuns(least, most int) int {
	runs := int(s.spareTime() / max(s.seen.took, time.Millisecond))
	return min(max(runs, least), most)
}

// measure adds runs of the best draft to the tally, until it holds enough failures.
func (s *search) measure(enoughFailures int) {
	ctx, cancel := context.WithTimeout(s.Budget, s.task.Budget/5)
	defer cancel()
	limits := minimize.Tally{Failures: enoughFailures - s.tally.Failures, Passes: math.MaxInt}
	further := minimize.Repeat(ctx, limits, func() bool {
		return s.seen.failsAlike(s.run(ctx, s.seen.trial), candidate{tolerance: anyCounts})
	})
	s.tally.Failures += further.Failures
	s.tally.Passes += further.Passes
	if s.tally.Passes > 0 {
		s.task.Progress(fmt.Sprintf("it failed in %d of %d runs", s.tally.Failures, s.tally.Runs()))
	}
}

// simplify runs the passes. Then it unrolls all loops, no loop and each single loop in turn.
func (s *search) simplify() {
	s.runPasses()
	s.tryUnrolled(func(stepID) bool { return true })
	s.tryUnrolled(func(stepID) bool { return false })
	for i := 0; i < s.seen.plan.Len(); i++ {
		step := slices.Collect(s.seen.plan.All())[i]
		if step.Written.Op == grammar.Repeat || step.Written.Each != nil {
			loop := s.seen.id(step)
			s.tryUnrolled(func(id stepID) bool { return id == loop })
		}
	}
}

// runPasses runs the passes until none gains anything. The passes that save the most time come first.
func (s *search) runPasses() {
	s.Settle(
		s.dropExpectations, s.dropUnreached, s.dropUsersOfSetup, s.dropActions, s.shortenVectors, s.dropVariables,
		s.dropSteps, s.dropParts, s.lowerNumbers, s.dropHeader, s.inlineData, s.dropAxesFromName,
	)
}

// tryUnrolled unrolls some loops of the best draft, and keeps what the passes make of that if it is no longer.
func (s *search) tryUnrolled(unrolls func(loop stepID) bool) {
	const mostSteps = 1000
	best, seen := s.Best, s.seen
	unrolled, possible := s.unroll(unrolls)
	if !possible || len(unrolled.draft.Get("steps").Items) > mostSteps || !s.Try(unrolled) {
		return
	}
	s.runPasses()
	if len(s.seen.Text) > len(seen.Text) {
		s.Best = best
		s.seen = seen
	}
}

// admit gives a candidate's trial, or nil if the candidate can be refused without a run.
func (s *search) admit(c candidate) *trial {
	if s.Budget.Err() != nil || !s.seen.passed.hasAll(c.mustPass) {
		return nil
	}
	t, err := s.task.prepare(s.withShortTimeout(c.draft))
	if err != nil {
		return nil
	}
	isNew := t.Text != s.seen.Text && !s.refused[refusal{t.Text, c.tolerance}]
	if !isNew || !s.seen.staysSoundIn(t, c) {
		return nil
	}
	return t
}

// fails reports whether a candidate fails as the best draft does. If so, its run becomes the one seen.
func (s *search) fails(c candidate) bool {
	t := s.admit(c)
	if t == nil {
		return false
	}
	// A candidate must fail twice, so that luck does not make a failure ever rarer.
	limits := minimize.Tally{Failures: 2, Passes: s.chances}
	var slowest *outcome
	tally := minimize.Repeat(s.Budget, limits, func() bool {
		out := s.runUnlessItHangs(t)
		if !s.seen.recursIn(out, c) {
			return false
		}
		if slowest == nil || out.took > slowest.took {
			slowest = out
		}
		return true
	})
	if tally.Failures < limits.Failures {
		s.refused[refusal{t.Text, c.tolerance}] = true
		return false
	}

	s.seen = slowest
	s.task.Progress(fmt.Sprintf("%s, %d bytes, after %s and %s",
		describe.Count(t.checked.Len(), "step"), len(t.Text),
		describe.Count(s.runs, "run"), time.Since(s.started).Round(100*time.Millisecond)))
	return true
}
