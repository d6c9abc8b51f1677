package run

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// releaseAll ends a case whose steps have all passed: it waits for the
// open requests of every process, and then releases all that the case holds.
func (l *lane) releaseAll() *plan.Failure {
	for _, p := range l.processes {
		if err := l.thaw(p); err != nil {
			return l.atLastStep(ops.Classify(err), p)
		}
		l.timeline.Resumed(p.name)
	}
	if failed := l.tidy(worker.Settle, nil, "when the case ended"); failed != nil {
		return failed
	}
	return l.tidy(worker.EndCase, nil, "on release, when the case ended")
}

// salvage has each process release what a failed case has left in it. The case already has its verdict,
// so a process that fails at this is merely not used again.
func (l *lane) salvage() {
	for _, p := range slices.Backward(l.processes) {
		if l.ctx.Err() != nil || l.thaw(p) != nil {
			continue
		}
		reply, err := l.tidyProcess(p, worker.EndCase, 0)
		p.salvaged = err == nil && len(reply.Faults) == 0
	}
}

// tidy has the processes carry out Settle, EndRound or EndCase, the newest process first.
// roundMarks is for EndRound, and is otherwise nil. occasion starts the message of a failure.
func (l *lane) tidy(verb worker.Verb, roundMarks marks, occasion string) *plan.Failure {
	phase := plan.CaseEnd
	if verb == worker.EndRound {
		phase = plan.RoundEnd
	}

	// Copies must finish their transfers before their originals end.
	isEnding := func(handle ops.Handle, original *portable) bool {
		if verb == worker.EndCase {
			return true
		}
		mark, marked := roundMarks.of(original.owner.process)
		return marked && handle.ID > mark && strings.HasPrefix(original.lane, l.path)
	}
	if failed := l.drain(isEnding); failed != nil {
		return l.blameMaker(*failed, occasion, phase)
	}

	for _, p := range slices.Backward(l.processesSoFar()) {
		mark, marked := roundMarks.of(p)
		if roundMarks != nil && !marked {
			continue // The round has not come to this process.
		}
		reply, err := l.tidyProcess(p, verb, mark)
		if err != nil {
			return l.blameMaker(failedRequest{process: p, reply: reply, err: err}, occasion, phase)
		}
		if len(reply.Faults) > 0 {
			return l.withFaults(nil, l.placeFaults(reply.Faults, p, phase))
		}
	}
	return nil
}

// tidyProcess sends the verb to a process, if that can answer and has given out handles above mark.
func (l *lane) tidyProcess(p *process, verb worker.Verb, mark uint64) (worker.Reply, error) {
	var reply worker.Reply
	var err error
	l.inTurn([]*process{p}, func() {
		canAnswer := p.worker != nil && !p.worker.Stopped()
		if canAnswer && p.hasHandles() && p.lastID > mark {
			reply, err = l.ask(p, worker.Request{Verb: verb, Limit: l.defaultTimeout(), Mark: mark})
		}
	})
	return reply, err
}

// blameMaker places a failure of tidy at the step that made the failing resource.
func (c *runningCase) blameMaker(failed failedRequest, occasion string, phase plan.Phase) *plan.Failure {
	err := fmt.Errorf("%s: %w", occasion, failed.err)
	first := c.faultAt(failed.reply.Site, failed.process, err, phase)
	return c.withFaults(first.Failure, c.placeFaults(failed.reply.Faults, failed.process, phase))
}
