package hunt

import (
	"context"
	"slices"
	"time"

	"scenariorunner/engine/internal/repro/minimize"
	"scenariorunner/engine/internal/repro/shrink"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

const (
	// patience is how many times longer a step may take in a finding than in the search.
	patience = 5
	// proof is how many times longer again a step must hang before its timeout counts as a bug.
	proof = 3
	// budget bounds the shrinking of one failure's steps.
	budget = 2 * time.Minute
	// leastTimeouts is how many trials that time out the budget must have room for. It lengthens the budget.
	leastTimeouts = 25
)

// triage is the state of one failure on its way to a finding.
type triage struct {
	*search
	drawn trial
	// pool has the workers for the trials. It is nil if each trial gets new workers.
	pool *worker.Pool
	// best is the run of the smallest trial that has failed.
	best *outcome
	// brief is the timeout of a step while the trial shrinks, and ample its timeout in the finding.
	brief, ample time.Duration
	// chances is how many runs of a trial may pass before the trial counts as passing.
	chances int
	// passed holds the texts of the trials that have used up their chances.
	passed map[string]bool
	// witnesses holds a run for each failure that must not be passed over.
	witnesses []*outcome
}

func (s *search) newTriage(drawn trial) *triage {
	t := &triage{search: s, drawn: drawn, brief: drawn.target.Timeout(), chances: 1, passed: map[string]bool{}}
	t.pool = s.sharedPool
	if s.Gives("timeout") {
		t.brief = s.Timeout
	} else if drawn.own != nil {
		t.brief *= patience // A user's steps may be of any size.
	}
	t.ample = patience * t.brief
	return t
}

// examine finds out whether a case's failure is a bug, and a new one, and completes its report.
func (t *triage) examine(r *report) {
	t.examining.Add(1)
	defer t.examining.Add(-1)
	t.witness(r.first)
	defer t.reportWitness(r)

	// The variables that a failure needs tell whether its cause is already known.
	t.best = r.first
	if !t.recurs() {
		return
	}
	t.dropVariables()
	r.last = t.best
	if !t.isNew(t.best) {
		return
	}

	whole := t.best
	release, claimed := t.claim(whole)
	if !claimed {
		return
	}
	defer release()
	t.shrinkSteps()

	// The finding's file will run in new workers.
	t.pool = nil
	if t.isNew(t.best) && t.disproved() {
		// Luck may have led the shrinking astray, so the whole case gets a chance of its own.
		// But if more time cures the small case of a timeout, the whole case is only slower.
		t.best = whole
		onlySlow := whole.timedOut() && t.ctx.Err() == nil
		if onlySlow || t.disproved() {
			r.dismissed = true
			return
		}
	}
	r.last = t.best
	if t.isNew(t.best) {
		r.finding = t.conclude()
	}
}

// recurs runs the best trial again with ample time, learns how often it fails, and reports whether it did.
func (t *triage) recurs() bool {
	limits := minimize.Tally{Failures: 2, Passes: 6}
	if t.best.timedOut() {
		limits = minimize.Tally{Failures: 1, Passes: 2} // Each run that hangs is slow.
	}
	var lastFailure *outcome
	tally := minimize.Repeat(t.ctx, limits, func() bool {
		out := t.try(t.best.trial, t.ample)
		if out.verdict == failed {
			lastFailure = out
		}
		return out.verdict == failed
	})
	if lastFailure == nil {
		return false
	}
	t.best = lastFailure
	if tally.Passes > 0 {
		t.chances = max(t.chances, tally.RunsFor(2))
		clear(t.passed)
	}
	return true
}

// fails makes a candidate the best trial if it fails too, and reports whether it did.
// Any failure counts, except a new timeout, which a busy machine could cause.
func (t *triage) fails(candidate trial) bool {
	file, err := t.write(candidate, t.brief)
	if err != nil || t.passed[file.Text] {
		return false
	}
	// A failure that comes only sometimes must come twice, so that luck does not make it ever rarer.
	limits := minimize.Tally{Failures: min(t.chances, 2), Passes: t.chances}
	var last *outcome
	tally := minimize.Repeat(t.ctx, limits, func() bool {
		last = t.try(candidate, t.brief)
		newTimeout := last.timedOut() && !t.best.timedOut()
		return last.verdict == failed && !newTimeout
	})
	if tally.Failures < limits.Failures {
		t.passed[file.Text] = true
		return false
	}
	t.best = last
	return true
}

// minimizer starts from the best trial. Its candidates go through fails, which keeps t.best up to date.
func (t *triage) minimizer(budget context.Context) *minimize.Minimizer[trial] {
	return &minimize.Minimizer[trial]{Budget: budget, Fails: t.fails, Best: t.best.trial}
}

var (
	variablesOfTrial = minimize.Parts[trial]{
		Count: func(t trial) int { return len(t.variables) },
		Without: func(t trial, from, to int) trial {
			t.variables = slices.Concat(t.variables[:from], t.variables[to:])
			return t
		},
	}
	choicesOfTrial = minimize.Parts[trial]{
		Count: func(t trial) int { return t.program.Len() },
		Without: func(t trial, from, to int) trial {
			t.program = t.program.Without(from, to)
			return t
		},
	}
)

// dropVariables drops the variables that the failure does not need.
// Then it tries to give each variable of a single process to all processes.
func (t *triage) dropVariables() {
	m := t.minimizer(t.ctx)
	m.Settle(func() { m.Thin(variablesOfTrial) })
	for i, v := range m.Best.variables {
		if v.Proc != "" {
			shared := m.Best
			shared.variables = slices.Clone(shared.variables)
			shared.variables[i].Proc = ""
			m.Try(shared)
		}
	}
}

// shrinkSteps makes the generator's choices fewer and plainer, so that every trial stays a legal program.
func (t *triage) shrinkSteps() {
	if t.best.own != nil {
		t.shrinkOwn()
		return
	}
	limit := budget
	if t.best.timedOut() {
		limit = max(budget, leastTimeouts*t.best.target.Timeout())
	}
	limited, cancel := context.WithTimeout(t.ctx, limit)
	defer cancel()
	m := t.minimizer(limited)
	m.Settle(func() { m.Thin(choicesOfTrial) }, func() { simplifyChoices(m) })
	t.dropVariables()
}

// simplifyChoices tries each program that is plainer than the best in one choice.
func simplifyChoices(m *minimize.Minimizer[trial]) {
	simpler := m.Best.program.Simpler()
	for i := 0; i < len(simpler); {
		candidate := m.Best
		candidate.program = simpler[i]
		if m.Try(candidate) {
			simpler = candidate.program.Simpler()
		} else {
			i++
		}
	}
}

// shrinkOwn shrinks a user's case as `runner shrink` does. If that cannot make it fail, the case stays whole.
func (t *triage) shrinkOwn() {
	task := &shrink.Task{
		Runner:   t.best.runner,
		Contract: t.contract,
		Case:     t.best.of,
		Failed:   t.best.result,
		Runs:     t.chances,
		Budget:   budget,
		Progress: func(string) {},
	}
	result, err := task.Shrink(t.ctx)
	if err != nil {
		return
	}
	candidate := t.best.trial
	candidate.shrunk = result.Text
	if !t.fails(candidate) {
		return
	}
	t.best.variables = slices.DeleteFunc(slices.Clone(candidate.variables), func(v ops.Variable) bool {
		_, stillSet := t.best.env[v.Name]
		return !stillSet
	})
}

// disproved reports whether the best trial does not hold up as a finding. An interrupted hunt disproves nothing.
func (t *triage) disproved() bool {
	return !t.holdsUp() && t.ctx.Err() == nil
}

// holdsUp checks that the best trial fails as its file will, and needs each of its variables.
func (t *triage) holdsUp() bool {
	if t.best.timedOut() && t.try(t.best.trial, proof*t.ample).verdict != failed {
		return false
	}
	chancesBefore := t.chances
	if !t.recurs() {
		return false
	}
	if t.chances == chancesBefore || t.best.shrunk != "" {
		return true
	}
	// The trial fails only sometimes, so a variable may have been kept by chance.
	confirmed := t.best
	t.dropVariables()
	return t.best == confirmed || t.recurs()
}
