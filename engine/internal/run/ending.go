package run

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// blame looks for a process that has died unasked. That fails a case that has
// passed so far, and is the cause of a timeout or a lost peer elsewhere.
func (l *lane) blame(failed *plan.Failure) *plan.Failure {
	for _, p := range l.procs {
		switch crash := l.death(p, failed != nil && failed.Proc != p.name); {
		case crash == nil:
		case failed == nil:
			failed = l.atLastStep(crash, p)
		case failed.Lacking:
			failed.Error, failed.Proc = *crash, p.name
		case failed.Stack.Precedes(crash.Stack):
			failed.Message += ", and then " + crash.Message
			l.keep(failed, l.atLastStep(crash, p))
		case failed.Mistake:
			l.keep(failed, l.atLastStep(crash, p))
		default:
			seen := *failed
			failed.Code, failed.Title, failed.Stack = ops.Crash, crash.Title, crash.Stack
			failed.Message, failed.Proc = crash.Message+", and then: "+failed.Message, p.name
			// A death explains a call that failed, but neither wrong data nor another death.
			failed.Others = nil
			kept := seen.Others
			if corrupts(&seen) || seen.Code == ops.Crash {
				kept = seen.All()
			}
			l.keep(failed, kept...)
		}
	}
	return failed
}

// atLastStep places an error of a process that no step is to blame for.
func (x *execution) atLastStep(err *ops.Error, p *proc) *plan.Failure {
	steps := x.of.Scenario.Steps
	last := steps[len(steps)-1]
	return &plan.Failure{
		Error: *err, Place: last.Place(), Op: last.Op.Name, Worded: true, Phase: plan.CaseEnd, Proc: p.name,
	}
}

// end gives all that went wrong in a case whose steps have ended, with a failure or with nil.
func (l *lane) end(failed *plan.Failure) *plan.Failure {
	finished := failed == nil
	if finished {
		failed = l.finish()
	}
	failed = l.withLostFaults(l.blame(failed), finished)
	if failed == nil {
		return nil
	}
	if mistake := plan.Mistake(&l.diagnostics); mistake != nil && !failed.Mistake {
		l.keep(failed, mistake) // Another parallel item has met it.
	}
	l.audit(failed, finished)
	if failed.Lacking && len(failed.Others) > 0 {
		return plan.FirstOf(failed.Others) // A skip excuses nothing that went wrong before it.
	}
	return failed
}

// withLostFaults adds the failures that workers had told of when they ended, and that no step has seen.
func (l *lane) withLostFaults(failed *plan.Failure, finished bool) *plan.Failure {
	for _, p := range l.procs {
		faults := l.faults(worker.Reply{Faults: p.lost}, p, worker.EndCase)
		if !finished {
			faults = slices.DeleteFunc(faults, l.leftToAStep)
		}
		failed = l.withFaults(failed, faults)
	}
	return failed
}

// death gives the error for a process that has died unasked, or nil. Its peers
// may see that before it has been reaped, so one that is suspect must answer.
func (l *lane) death(p *proc, suspect bool) *ops.Error {
	switch {
	case p.worker == nil || p.excused.Load():
	case p.worker.Exited():
		return l.lose(p, p.worker.Death())
	case suspect && !p.worker.Stopped():
		if _, err := l.send(p, worker.Request{Verb: worker.Ping, Limit: l.limit()}, nil, nil, nil); err != nil && ops.Classify(err).Code == ops.Crash {
			return ops.Classify(err)
		}
	}
	return nil
}

// dismiss gives the case's workers back, and keeps what they printed.
func (x *execution) dismiss(failed *plan.Failure) {
	const linesKept = 40
	for _, p := range slices.Backward(x.procs) {
		x.result.Libraries.Note(p.name, p.libraries)
		text := p.pastLog
		if p.worker != nil {
			text += p.worker.Log.Take()
			holdsNothing := failed == nil || failed.Lacking && p.lastID == 0
			x.Pool.Put(p.worker, holdsNothing && !p.unfit && !x.isolated() && !p.worker.Stopped())
		}
		if x.closeOutput(p); strings.TrimSpace(text) == "" {
			continue
		}
		text = secret.Hide(text) // Before any of it is cut off.
		for _, warning := range x.Loader.Backends.Warnings(text) {
			x.warn(warning)
		}
		if x.result.Status.FailsRun() {
			if x.evidence.Logs == nil {
				x.evidence.Logs = map[string]string{}
			}
			x.evidence.Logs[p.name] = text
		}
		if record := x.result.Failure; record != nil {
			if record.Logs == nil {
				record.Logs = map[string]string{}
			}
			record.Logs[p.name] = worker.Tail(text, linesKept)
		}
	}
}

func (x *execution) warn(text string) {
	const mostWarnings = 10
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.result.Warnings) < mostWarnings && !slices.Contains(x.result.Warnings, text) {
		x.result.Warnings = append(x.result.Warnings, worker.Tail(text, 1))
	}
}
