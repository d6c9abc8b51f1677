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
			steps := l.of.Scenario.Steps
			last := steps[len(steps)-1]
			failed = &plan.Failure{Error: *crash, Place: last.Place(), Op: last.Op.Name, Worded: true, Phase: plan.CaseEnd, Proc: p.name}
		case failed.Lacking:
			failed.Error, failed.Proc = *crash, p.name
		case failed.Stack.Precedes(crash.Stack):
			failed.Message += ", and then " + crash.Message
		case !failed.Mistake:
			failed.Stack = crash.Stack
			failed.Code, failed.Title, failed.Message, failed.Proc = ops.Crash, crash.Title, crash.Message+", and then: "+failed.Message, p.name
		}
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
		for _, warning := range x.Loader.Catalog.Backends.Warnings(text) {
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
