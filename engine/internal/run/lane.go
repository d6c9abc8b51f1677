package run

import (
	"context"
	"math/rand/v2"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
)

// lane runs steps that follow each other. It is the [plan.Actor] of a run.
// Each item of an `each` and each round of a repeat works on a copy.
type lane struct {
	*runningCase
	// The end of ctx keeps further steps from starting.
	ctx context.Context
	// The end of abandoned also kills the process of a step under way.
	abandoned context.Context
	// path holds the numbers of the parallel items that lead here, as in "0/2/". It is "" outside them.
	path  string
	seeds *rand.PCG
	// round is the innermost round around the lane's steps, or nil.
	round *round
}

// isParallel reports whether the lane belongs to a parallel item, so that other lanes may run beside it.
func (l *lane) isParallel() bool { return l.path != "" }

// Begin implements [plan.Actor].
func (l *lane) Begin(s *scenario.Step) *plan.Failure {
	if err := l.ctx.Err(); err != nil {
		return runnerFailure(s.Place(), err)
	}
	l.inputs.close()
	l.inputs.streams = s.Op.Streams
	l.inputs.areCode = s.Op.RunsOwnCode()
	return nil
}

// Round implements [plan.Actor]. Only the check needs to know whether a round has changed its handles.
func (l *lane) Round(keep bool, body func(plan.Actor) *plan.Failure) (changed bool, failed *plan.Failure) {
	inner := *l
	inner.round = &round{outer: l.round}
	defer l.withoutBaton(func() {}) // Rounds that never wait must not starve the other items.
	failed = body(&inner)
	if failed != nil || keep {
		return false, failed
	}
	if inner.round.marks != nil {
		failed = l.tidy(worker.EndRound, inner.round.marks, "on release, when the round ended")
	}
	l.removeFolders(inner.round.folders...)
	return false, failed
}

// round records what must be released at the end of one round of a repeat.
type round struct {
	outer *round
	marks marks
	// folders holds the temporary folders that the round's steps have made.
	folders []string
}

// marks holds the newest handle that each process had before a round first came to that process.
type marks []mark

type mark struct {
	process *process
	id      uint64
}

func (all marks) of(p *process) (id uint64, marked bool) {
	for _, m := range all {
		if m.process == p {
			return m.id, true
		}
	}
	return 0, false
}

// mark tells the round, and the rounds around it, that a step is about to run in a process. r may be nil.
func (r *round) mark(p *process) {
	for ; r != nil; r = r.outer {
		if _, marked := r.marks.of(p); marked {
			return
		}
		r.marks = append(r.marks, mark{process: p, id: p.lastID})
	}
}
