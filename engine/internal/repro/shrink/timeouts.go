package shrink

import (
	"context"
	"fmt"
	"time"

	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/minimize"
	"scenariorunner/ops"
)

// A search would spend most of its time waiting, in three ways. This file shortens each of them.
//
//   - The failure is a timeout. The failing step gets a shorter one.
//   - The failure is a crash, and a step of another process waits for the dead process until its timeout.
//     All steps get a limit that follows from how long steps take on this machine now.
//   - A candidate hangs where the case did not. Its run is cut off.

// shortTimeouts lists the timeouts to try in place of a long one.
var shortTimeouts = []time.Duration{100 * time.Millisecond, time.Second}

// beginHastily is begin with the shortest timeouts under which the whole draft still fails as the case did.
func (s *search) beginHastily(ctx context.Context, whole *yamltree.Node) error {
	switch s.task.Failed.Failure.Code {
	case ops.Timeout:
		for _, s.shortTimeout = range s.usableShortTimeouts() {
			if out, err := s.tryToBegin(ctx, whole); err != nil || out == s.seen {
				return err
			}
		}
		s.shortTimeout = 0
	case ops.Crash:
		if len(keysOf(whole.Get("procs"))) > 0 {
			return s.beginPaced(ctx, whole)
		}
	}
	return s.begin(ctx, whole)
}

// usableShortTimeouts lists the short timeouts that would save much of the case's time.
func (s *search) usableShortTimeouts() []time.Duration {
	var usable []time.Duration
	for i, timeout := range shortTimeouts {
		// At the end of a case the scenario's timeout holds, and the shortest would be too short for its steps.
		tooShort := i == 0 && s.task.failedAtEnd()
		if !tooShort && s.task.timeToFail() > 3*timeout {
			usable = append(usable, timeout)
		}
	}
	return usable
}

// withShortTimeout gives a draft with the short timeout, if there is one.
func (s *search) withShortTimeout(draft *yamltree.Node) *yamltree.Node {
	shorten := func(n *yamltree.Node) *yamltree.Node { return n.With(literal(s.shortTimeout), "timeout") }
	if s.shortTimeout > 0 && s.task.failedAtEnd() {
		return shorten(draft)
	}
	return changeSteps(draft, s.hasShortTimeout, shorten)
}

// hasShortTimeout reports whether a step has the short timeout in place of its own.
func (s *search) hasShortTimeout(id stepID) bool {
	if s.shortTimeout == 0 || s.task.failedAtEnd() {
		return false
	}
	at, failure := id.Place, s.task.Failed.Failure
	return at.File != nil && at.File.Name == failure.File &&
		int(at.Line) == failure.Line && int(at.Column) == failure.Column
}

// headroom is how many times longer than the slowest recent step a paced step may take.
const headroom = 4

// pace derives a limit for steps from the times of recent runs.
type pace struct {
	// floor is the shortest limit.
	floor time.Duration
	// slowest is the time of the slowest step. It fades with each run, as the machine's load may.
	slowest time.Duration
}

func (p *pace) limit() time.Duration { return max(p.floor, headroom*p.slowest) }

// learn takes in the times of a run's steps. It leaves out the steps that wait on purpose or in vain.
func (p *pace) learn(ran *plan.Plan) {
	p.slowest -= p.slowest / 4
	for step := range ran.All() {
		for _, in := range step.Instances {
			if !in.Op.Control && in.Failed == nil && in.Timeout == 0 && !in.Allows(ops.Timeout) {
				p.slowest = max(p.slowest, in.Elapsed)
			}
		}
	}
}

// beginPaced is begin for a crash. It raises the pace's floor until no step of the whole draft is cut short.
func (s *search) beginPaced(ctx context.Context, whole *yamltree.Node) error {
	s.pace = &pace{floor: 100 * time.Millisecond}
	for {
		out, err := s.tryToBegin(ctx, whole)
		if err != nil || out == s.seen {
			return err
		}
		if !out.failedWith(ops.Timeout) {
			s.tally.Passes++
			return s.begin(ctx, whole)
		}
		s.pace.floor *= headroom
		if s.pace.floor > s.task.timeToFail() {
			s.pace = nil
			return s.begin(ctx, whole)
		}
	}
}

// run runs a trial, under the pace if there is one.
func (s *search) run(ctx context.Context, t *trial) *outcome {
	if s.pace == nil {
		s.runs++
		return t.run(ctx)
	}
	limit := s.pace.limit()
	out := s.runPaced(ctx, t, limit)
	if out.failedWith(ops.Timeout) {
		// No process has died, so the machine may only be busy.
		out = s.runPaced(ctx, t, headroom*limit)
	}
	return out
}

// runPaced runs a trial with a limit in place of its scenario's timeout. The trial's text stays as it is.
func (s *search) runPaced(ctx context.Context, t *trial, limit time.Duration) *outcome {
	paced := *t
	paced.Trial = t.WithTimeout(limit)
	s.runs++
	out := paced.run(ctx)
	out.trial = t
	s.pace.learn(out.plan)
	return out
}

// runUnlessItHangs runs a candidate's trial, and cuts it off after a few times as long as the best draft takes.
func (s *search) runUnlessItHangs(t *trial) *outcome {
	allowed := s.timeAllowed(s.seen.took)
	out, cutOff := s.runFor(allowed, t)
	if !cutOff || s.Budget.Err() != nil {
		return out
	}
	// The machine may have become busy. Then the best draft takes longer now too, and the candidate runs again.
	// The best draft may itself hang now and then, so this run has a limit too.
	reference, _ := s.runFor(headroom*allowed, s.seen.trial)
	if allowedNow := s.timeAllowed(reference.took); allowedNow > allowed+allowed/2 {
		out, _ = s.runFor(allowedNow, t)
	}
	return out
}

// timeAllowed gives how long a candidate may run if the best draft takes a given time.
func (s *search) timeAllowed(best time.Duration) time.Duration {
	allowed := 3*best + 500*time.Millisecond
	if s.pace != nil {
		// A paced run may wait out its limit, and then run again with a longer one.
		allowed += (1 + headroom) * s.pace.limit()
	}
	return allowed
}

func (s *search) runFor(allowed time.Duration, t *trial) (out *outcome, cutOff bool) {
	ctx, cancel := context.WithTimeout(s.Budget, allowed)
	defer cancel()
	out = s.run(ctx, t)
	return out, ctx.Err() != nil
}

// confirmWithRealTimeouts ends the use of shorter timeouts, and checks that the best draft fails without them.
// It gives notes for the result's reader. An interrupted check counts as a success.
func (s *search) confirmWithRealTimeouts(ctx context.Context) (notes []string, confirmed bool) {
	short, hasty := s.shortTimeout, s.seen
	if short == 0 && s.pace == nil {
		return nil, true
	}
	s.shortTimeout = 0
	s.pace = nil
	patient, err := s.task.prepare(s.Best.draft)
	if err != nil {
		return nil, false
	}

	var last *outcome
	limits := minimize.Tally{Failures: 1, Passes: s.tally.RunsFor(4)}
	if short > 0 {
		limits.Passes = s.chances
	}
	tally := minimize.Repeat(ctx, limits, func() bool {
		last = s.run(ctx, patient)
		return hasty.recursIn(last, candidate{})
	})
	confirmed = tally.Failures > 0
	interrupted := !confirmed && ctx.Err() != nil

	cut := fmt.Sprintf("The timeout is cut to %s. ", short)
	switch {
	case interrupted && short > 0:
		return []string{cut + "There was no time left to try the original one."}, true
	case confirmed && short > 0 && hasty.causes.atMessage:
		// A step that is merely slow runs out of a short time too, so only a wait for a message keeps the short time.
		return []string{cut + "It also fails with the original one."}, true
	case confirmed:
		s.seen = last
	}
	return nil, confirmed || interrupted
}
