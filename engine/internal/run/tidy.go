package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// tidy has the processes carry out a verb, newest first: each of marks that holds
// handles above its mark, or for nil each that holds any. what says in a failure what was being done.
func (l *lane) tidy(verb worker.Verb, marks marks, what string) *plan.Failure {
	reply, from, err := l.drain(func(handle ops.Handle, original *portable) bool {
		mark, marked := marks.of(original.owner.proc)
		return verb == worker.EndCase || marked && handle.ID > mark && strings.HasPrefix(original.lane, l.path)
	})
	if err != nil {
		return l.untidy(verb, reply, from, fmt.Errorf("%s: %w", what, err))
	}
	for _, p := range slices.Backward(l.started()) {
		mark, marked := marks.of(p)
		if marks != nil && !marked {
			continue
		}
		var reply worker.Reply
		var err error
		l.inTurn([]*proc{p}, func() {
			if p.worker != nil && !p.worker.Stopped() && p.lastID > max(mark, p.staleUpTo) {
				reply, err = l.send(p, worker.Request{Verb: verb, Limit: l.limit(), Mark: mark}, nil, nil, nil)
			}
		})
		if err != nil {
			return l.untidy(verb, reply, p, fmt.Errorf("%s: %w", what, err))
		}
	}
	return nil
}

// untidy blames a failure of tidy on the step that made the resource.
func (l *lane) untidy(verb worker.Verb, reply worker.Reply, p *proc, err error) *plan.Failure {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := l.sites[cmp.Or(reply.Site, len(l.sites))-1]
	failed := plan.Failed(err, p.name)
	failed.Place, failed.Op, failed.Planned, failed.Phase = at.written.Place(), at.written.Op.Name, at.planned, phases[verb]
	return failed
}

var phases = map[worker.Verb]plan.Phase{worker.EndRound: plan.RoundEnd, worker.Settle: plan.CaseEnd, worker.EndCase: plan.CaseEnd}

// finish settles the open requests of every process, then releases what the case holds.
func (l *lane) finish() *plan.Failure {
	if failed := l.tidy(worker.Settle, nil, "when the case ended"); failed != nil {
		return failed
	}
	return l.tidy(worker.EndCase, nil, "on release, when the case ended")
}
