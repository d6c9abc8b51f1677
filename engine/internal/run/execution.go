package run

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// execution is the state of one running case.
type execution struct {
	*Runner
	walker plan.Walker
	of     scenario.Case
	// attempt counts from 1.
	attempt int
	result  *results.Case
	survey  *machine.Survey
	// pinned holds the surveys of the processes that name installs of their own, by process.
	pinned map[string]*machine.Survey
	// met holds the needs that the machine is known to meet.
	met ops.Needs
	// lostProcess says that a process has died unasked, or was killed for overrunning.
	lostProcess atomic.Bool

	// baton is held by the parallel item that is in the walker, and guards the fields up to mu.
	baton       sync.Mutex
	lanes       int
	diagnostics source.Diagnostics
	inputs      inputs
	evidence    Evidence

	// mu guards what the calls of a coordinator share: the fields below, the lanes' seeds and rounds, and the result's warnings.
	mu        sync.Mutex
	procs     []*proc
	portables portables
	scratch   caseFolder
	// sites holds each step that has gone to a worker; a site is an index from 1.
	sites  []site
	siteOf map[site]int
	// due holds the deadline of each step that a parallel item has under way.
	due map[*sending]time.Time
}

type site struct {
	written *scenario.Step
	planned *plan.Step
}

// lane is the [plan.Actor] of a run: steps that follow each other.
type lane struct {
	*execution
	// ctx keeps further steps from starting. abandoned also kills the process of a step under way.
	ctx, abandoned context.Context
	// path holds the numbers of the parallel items that lead here.
	path  string
	seeds *rand.PCG
	round *round
}

// round is one round of a repeat.
type round struct {
	outer *round
	marks marks
	// folders are the temporary ones that go with it.
	folders []string
}

// marks holds the newest handle that each process had before a round first came to it.
type marks []mark

type mark struct {
	proc *proc
	id   uint64
}

func (all marks) of(p *proc) (id uint64, marked bool) {
	for _, m := range all {
		if m.proc == p {
			return m.id, true
		}
	}
	return 0, false
}

func (l *lane) Begin(s *scenario.Step) *plan.Failure {
	if err := l.ctx.Err(); err != nil {
		return broken(s.Place(), err)
	}
	l.inputs.close()
	l.inputs.streams = s.Op.Streams
	return nil
}

func (l *lane) Round(keep bool, body func(plan.Actor) *plan.Failure) (bool, *plan.Failure) {
	inner := *l
	inner.round = &round{outer: l.round}
	defer l.unlocked(func() {}) // Rounds that never wait must not starve the other items.
	failed := body(&inner)
	if failed != nil || keep {
		return false, failed
	} else if inner.round.marks != nil {
		failed = l.tidy(worker.EndRound, inner.round.marks, "on release, when the round ended")
	}
	l.removeFolders(inner.round.folders...)
	return false, failed
}

// mark tells the round, and those around it, that a step is about to run in a process.
func (r *round) mark(p *proc) {
	for ; r != nil; r = r.outer {
		if _, marked := r.marks.of(p); marked {
			return
		}
		r.marks = append(r.marks, mark{p, p.lastID})
	}
}

// Warn implements [plan.Actor].
func (x *execution) Warn(at source.Place, message string) { x.warn(at.String() + ": " + message) }

// limit is the time for a step that gives none of its own.
func (x *execution) limit() time.Duration { return cmp.Or(x.walker.Setup.Timeout, x.Timeout) }

func (x *execution) site(in *plan.Instance) int {
	s := site{in.Step, in.Planned}
	if x.siteOf[s] == 0 {
		if x.siteOf == nil {
			x.siteOf = map[site]int{}
		}
		x.sites = append(x.sites, s)
		x.siteOf[s] = len(x.sites)
	}
	return x.siteOf[s]
}
