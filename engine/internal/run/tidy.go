package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/scenario"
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
		if len(reply.Faults) > 0 {
			return l.withFaults(nil, l.faults(reply, p, verb))
		}
	}
	return nil
}

// untidy blames a failure of tidy on the step that made the resource.
func (l *lane) untidy(verb worker.Verb, reply worker.Reply, p *proc, err error) *plan.Failure {
	failed, _ := l.atSite(reply.Site, p, err)
	failed.Phase = phases[verb]
	return l.withFaults(failed, l.faults(reply, p, verb))
}

// atSite places an error at the step that a site stands for, or for 0 at the latest step, and gives that step.
func (l *lane) atSite(site int, p *proc, err error) (*plan.Failure, *scenario.Step) {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := l.sites[cmp.Or(site, len(l.sites))-1]
	failed := plan.Failed(err, p.name)
	failed.Place, failed.Op, failed.Planned = at.written.Place(), at.written.Op.Name, at.planned
	return failed, at.written
}

// withFaults adds faults to a failure. If that is nil, the first fault takes its place.
func (l *lane) withFaults(failed *plan.Failure, faults []fault) *plan.Failure {
	for _, f := range faults {
		failed = cmp.Or(failed, f.Failure)
		l.keep(failed, f.Failure)
	}
	return failed
}

var phases = map[worker.Verb]plan.Phase{
	worker.EndRound: plan.RoundEnd,
	worker.Settle:   plan.CaseEnd,
	worker.EndCase:  plan.CaseEnd,
	worker.Audit:    plan.CaseEnd,
}

// thaw lets a process go on if it is stopped, so that it can be checked like any other.
func (l *lane) thaw(p *proc) error {
	if p.worker == nil || p.worker.Exited() {
		return nil
	}
	if err := p.worker.Continue(l.limit()); err != nil {
		return l.lose(p, err)
	}
	return nil
}

// finish settles the open requests of every process, then releases what the case holds.
func (l *lane) finish() *plan.Failure {
	for _, p := range l.procs {
		if err := l.thaw(p); err != nil {
			return l.atLastStep(ops.Classify(err), p)
		}
	}
	if failed := l.tidy(worker.Settle, nil, "when the case ended"); failed != nil {
		return failed
	}
	return l.tidy(worker.EndCase, nil, "on release, when the case ended")
}
