package hunt

import (
	"slices"
	"time"

	"scenariorunner/engine/internal/repro/shrink"
	"scenariorunner/ops"
)

const (
	// A finding's steps get patience times what those of the search do, and a timeout must stand at proof times that.
	patience, proof = 5, 3
	// budget bounds the shrinking of one failure's steps.
	budget = 2 * time.Minute
)

// triage is the state of one failure on its way to a finding.
type triage struct {
	*search
	drawn trial
	// best is the run of the smallest trial that has failed.
	best *outcome
	// brief is the time that a step gets while the trial shrinks, and ample what it has in the finding.
	brief, ample time.Duration
	// chances is how many runs a trial gets to fail in.
	chances int
	// passed holds the texts that have used theirs up.
	passed map[string]bool
	// witnesses holds a run for each failure that must not be passed over.
	witnesses []*outcome
}

func (s *search) newTriage(drawn trial) *triage {
	t := &triage{search: s, drawn: drawn, brief: drawn.target.Timeout(), chances: 1, passed: map[string]bool{}}
	if s.Gives("timeout") {
		t.brief = s.Timeout
	} else if drawn.own != nil {
		t.brief *= patience // Its steps may be of any size.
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
	if t.best = r.first; !t.recurs() {
		return
	}
	t.dropVariables()
	if r.last = t.best; !t.isNew(t.best) {
		return
	}
	whole := t.best
	release, claimed := t.claim(whole)
	if !claimed {
		return
	}
	defer release()
	t.shrinkSteps()
	if t.isNew(t.best) && !t.stands() && t.ctx.Err() == nil {
		// Luck may have led the shrinking astray. But if more time cures the small case, the whole one is only slower.
		if t.best = whole; (whole.timedOut() || !t.stands()) && t.ctx.Err() == nil {
			r.dismissed = true
			return
		}
	}
	if r.last = t.best; t.isNew(t.best) {
		r.finding = t.conclude()
	}
}

// recurs runs the best trial again with ample time, and learns how often it fails.
func (t *triage) recurs() bool {
	mostPasses, wanted := 6, 2
	if t.best.timedOut() {
		mostPasses, wanted = 2, 1
	}
	var last *outcome
	failures, passes := 0, 0
	for failures < wanted && passes < mostPasses && t.ctx.Err() == nil {
		if out := t.try(t.best.trial, t.ample); out.verdict == failed {
			failures, last = failures+1, out
		} else {
			passes++
		}
	}
	if last == nil {
		return false
	} else if t.best = last; passes > 0 {
		t.chances = max(t.chances, 2+2*passes/failures)
		clear(t.passed)
	}
	return true
}

// fails takes a trial as the best if it fails too, in any way but a new timeout, which a busy machine could cause.
// One that fails only sometimes must do so twice, so that luck does not make it ever rarer.
func (t *triage) fails(c trial) bool {
	file, err := t.write(c, t.brief)
	if err != nil || t.passed[file.Text] {
		return false
	}
	for failures, passes := 0, 0; passes < t.chances && t.ctx.Err() == nil; {
		if out := t.try(c, t.brief); out.verdict != failed || out.timedOut() && !t.best.timedOut() {
			passes++
		} else if failures++; failures >= min(t.chances, 2) {
			t.best = out
			return true
		}
	}
	t.passed[file.Text] = true
	return false
}

// thin drops parts of the best trial, in runs that halve in length, until no one part can go.
func (t *triage) thin(count func() int, without func(from, to int) trial, until time.Time) {
	for length := count(); length > 0; {
		before := count()
		for to := before; to > 0 && (until.IsZero() || time.Now().Before(until)); to = min(to-length, count()) {
			t.fails(without(max(to-length, 0), to))
		}
		if length > 1 || count() == before {
			length = min(length/2, count())
		}
	}
}

func (t *triage) dropVariables() {
	with := func(variables []ops.Variable) trial {
		c := t.best.trial
		c.variables = variables
		return c
	}
	t.thin(func() int { return len(t.best.variables) }, func(from, to int) trial {
		return with(slices.Delete(slices.Clone(t.best.variables), from, to))
	}, time.Time{})
	for i, v := range t.best.variables {
		if shared := slices.Clone(t.best.variables); v.Proc != "" {
			shared[i].Proc = ""
			t.fails(with(shared))
		}
	}
}

// shrinkSteps makes the generator's choices fewer and plainer, so that every trial stays a legal program.
func (t *triage) shrinkSteps() {
	if t.best.own != nil {
		t.shrinkOwn()
		return
	}
	with := func(p ops.Program) trial {
		c := t.best.trial
		c.program = p
		return c
	}
	until := time.Now().Add(budget)
	for before := (*outcome)(nil); before != t.best && time.Now().Before(until); {
		before = t.best
		t.thin(func() int { return t.best.program.Len() }, func(from, to int) trial { return with(t.best.program.Without(from, to)) }, until)
		for i, simpler := 0, t.best.program.Simpler(); i < len(simpler) && time.Now().Before(until); {
			if t.fails(with(simpler[i])) {
				simpler = t.best.program.Simpler()
			} else {
				i++
			}
		}
	}
	t.dropVariables()
}

// shrinkOwn leaves a user's case to `runner shrink`. If that cannot see it fail, the case stays whole.
func (t *triage) shrinkOwn() {
	best := t.best
	job := &shrink.Job{Runner: best.runner, Program: t.program, Case: best.of, Failed: best.result, Runs: t.chances, Budget: budget, Progress: func(string) {}}
	result, err := job.Shrink(t.ctx)
	if err != nil {
		return
	}
	c := best.trial
	if c.shrunk = result.Text; t.fails(c) {
		t.best.variables = slices.DeleteFunc(slices.Clone(c.variables), func(v ops.Variable) bool { _, set := t.best.env[v.Name]; return !set })
	}
}

// stands sees the best trial fail as its file will, and need each of its variables.
func (t *triage) stands() bool {
	if t.best.timedOut() && t.try(t.best.trial, proof*t.ample).verdict != failed {
		return false
	}
	before := t.chances
	if !t.recurs() {
		return false
	} else if t.chances == before || t.best.shrunk != "" {
		return true
	}
	// It fails only sometimes, so a variable may have been kept by chance.
	last := t.best
	t.dropVariables()
	return t.best == last || t.recurs()
}
