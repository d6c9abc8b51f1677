package run

import (
	"cmp"
	"slices"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// endCase is called when the steps have ended, with their failure or with nil.
// It gives the case's first failure with all the others, or nil.
func (l *lane) endCase(failed *plan.Failure) *plan.Failure {
	finished := failed == nil
	if finished {
		failed = l.releaseAll()
	} else if failed.Orderly && len(failed.Others) == 0 {
		failed = cmp.Or(l.releaseAll(), failed)
	}
	failed = l.withDeaths(failed)
	failed = l.withLostFaults(failed, finished)
	if failed == nil {
		return nil
	}

	// Another parallel item may have met an error in the scenario.
	if mistake := plan.Mistake(&l.diagnostics); mistake != nil && !failed.Mistake {
		l.addOthers(failed, mistake)
	}
	l.audit(failed, finished)
	if l.Salvages && !finished && !failed.Orderly {
		l.salvage()
	}
	// A skip excuses nothing that went wrong before it.
	if failed.Lacking && len(failed.Others) > 0 {
		return plan.FirstOf(failed.Others)
	}
	return failed
}

// withDeaths looks for processes that have died unasked. A death fails a case
// that has passed so far, and is the likely cause of a timeout or a lost peer elsewhere.
func (l *lane) withDeaths(failed *plan.Failure) *plan.Failure {
	for _, p := range l.processes {
		suspect := failed != nil && failed.Proc != p.name
		death := l.findDeath(p, suspect)
		switch {
		case death == nil:
		case failed == nil:
			failed = l.atLastStep(death, p)
		case failed.Lacking:
			// A death is never a skip.
			failed.Error = *death
			failed.Proc = p.name
		case failed.Stack.Precedes(death.Stack):
			// Two processes have crashed, and the failure is of the earlier crash.
			failed.Message += ", and then " + death.Message
			l.addOthers(failed, l.atLastStep(death, p))
		case failed.Mistake:
			// No death explains an error in the scenario.
			l.addOthers(failed, l.atLastStep(death, p))
		default:
			l.blameOnDeath(failed, death, p)
		}
	}
	return failed
}

// blameOnDeath turns a step's failure into the crash of the process p, at the same step.
func (c *runningCase) blameOnDeath(failed *plan.Failure, death *ops.Error, p *process) {
	seen := *failed
	failed.Code = ops.Crash
	failed.Title = death.Title
	failed.Stack = death.Stack
	failed.Message = death.Message + ", and then: " + seen.Message
	failed.Proc = p.name
	failed.Others = nil

	// A death explains a call that failed, but neither wrong data nor another death.
	if corrupts(&seen) || seen.Code == ops.Crash {
		c.addOthers(failed, &seen)
	}
	c.addOthers(failed, seen.Others...)
}

// findDeath gives the error of a process that has died unasked, or nil. Its peers may see
// a death before the process has been reaped, so a suspect must answer to count as alive.
func (l *lane) findDeath(p *process, suspect bool) *ops.Error {
	if p.worker == nil || p.mayDie.Load() {
		return nil
	}
	if p.worker.Exited() {
		return l.lose(p, p.worker.Death())
	}
	if !suspect || p.worker.Stopped() {
		return nil
	}
	_, err := l.ask(p, worker.Request{Verb: worker.Ping, Limit: l.defaultTimeout()})
	if err == nil || ops.Classify(err).Code != ops.Crash {
		return nil
	}
	return ops.Classify(err)
}

// withLostFaults adds the failures that workers had reported before they ended, and that no step has seen.
func (l *lane) withLostFaults(failed *plan.Failure, finished bool) *plan.Failure {
	for _, p := range l.processes {
		faults := l.placeFaults(p.lostFaults, p, plan.CaseEnd)
		if !finished {
			faults = slices.DeleteFunc(faults, l.leftToAStep)
		}
		failed = l.withFaults(failed, faults)
	}
	return failed
}

// atLastStep places an error of a process for which no step is to blame.
func (c *runningCase) atLastStep(err *ops.Error, p *process) *plan.Failure {
	steps := c.definition.Scenario.Steps
	last := steps[len(steps)-1]
	return &plan.Failure{
		Error:  *err,
		Place:  last.Place(),
		Op:     last.Op.Name,
		Worded: true,
		Phase:  plan.CaseEnd,
		Proc:   p.name,
	}
}
