// Package timeline records when the steps of a case ran, and what happened to its processes meanwhile.
//
// It keeps only the end of that record, for the results of a case that fails. Under --trace it also passes
// the whole record on as it comes. So its memory does not grow with the length of a case.
package timeline

import (
	"slices"
	"sync"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/report/tracefile"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// Timeline is the record of one attempt at a case. It is safe for concurrent use.
type Timeline struct {
	started time.Time
	// file is the case's own file.
	file *source.File

	// mu guards the fields below.
	mu sync.Mutex
	// trace is nil without --trace.
	trace *tracefile.Case
	steps ring[step]
	// pinned is the failed step that [Timeline.Pin] has saved from being pushed out of steps.
	pinned step
	// Requests have a ring of their own, so that a loop of them cannot push a kill out.
	requests, processEvents ring[results.Event]
	// open holds the requests and freezes that have not ended.
	open map[openKey]results.Event
}

// step is a [results.Step] in a form that is cheap to make, since nearly all steps are dropped unseen.
type step struct {
	written             *scenario.Step
	name, process, item string
	otherProcesses      []string
	// round counts from 1, and is 0 outside a repeat.
	round          int
	start, elapsed time.Duration
	code           ops.Code
	halted         bool
	// failure is set if the step did not end as its `error` and `expect` ask.
	// A block around the step may still have expected that failure.
	failure *plan.Failure
}

// New starts the timeline of a case in a file. trace may be nil.
func New(started time.Time, file *source.File, trace *tracefile.Case) *Timeline {
	return &Timeline{started: started, file: file, trace: trace}
}

// Verdict is the run's judgement of a step's outcome.
type Verdict struct {
	// Failure is nil if the step ended as its `error` and `expect` ask.
	Failure *plan.Failure
	// Halted says that the step was cut short, by an interruption or by the failure of a parallel step.
	Halted bool
}

// Step records a step that has ended. lane tells parallel items apart, and is "" outside them.
func (t *Timeline) Step(in *plan.Instance, out *plan.Outcome, verdict Verdict, lane string) {
	s := step{
		written: in.Step,
		name:    in.Label,
		process: in.Proc,
		item:    in.Item,
		round:   in.Round,
		start:   out.Started.Sub(t.started),
		elapsed: out.Lasted,
		halted:  verdict.Halted,
		failure: verdict.Failure,
	}
	s.setProcesses(out.Called)
	if out.Failed != nil {
		s.code = out.Failed.Code
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if !in.HoldsSteps() {
		t.steps.add(s)
		if t.trace != nil {
			t.trace.Step(t.publish(s))
		}
		return
	}
	// A block would only repeat its steps in the results, unless the failure is the block's own.
	if s.failure != nil && s.failure.Op == "" {
		t.steps.add(s)
	}
	if t.trace != nil {
		t.trace.Block(t.publish(s), lane)
	}
}

// setProcesses records the processes that the step has called.
// If the step's own process is not among them, the step is shown in the first.
func (s *step) setProcesses(called []string) {
	if len(called) > 0 && !slices.Contains(called, s.process) {
		s.process = called[0]
	}
	for _, name := range called {
		if name != s.process {
			s.otherProcesses = append(s.otherProcesses, name)
		}
	}
}

// Pin saves the step that has just had a failure. The parallel steps that are halted after it could fill the ring.
func (t *Timeline) Pin(failure *plan.Failure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.steps.items {
		if s.failure == failure {
			t.pinned = s
		}
	}
}

// publish converts a step for the results. It leaves Failed unset.
func (t *Timeline) publish(s step) results.Step {
	public := results.Step{
		Op:             s.written.Op.Name,
		Name:           s.name,
		Process:        s.process,
		OtherProcesses: s.otherProcesses,
		Item:           s.item,
		StartUS:        microseconds(s.start),
		ElapsedUS:      microseconds(s.elapsed),
		Halted:         s.halted,
	}
	public.File, public.Line = t.placeOf(s.written)
	if s.round > 0 {
		public.Round = new(s.round - 1)
	}
	// The code of a halted step tells only how the runner has stopped it.
	if !s.halted {
		public.Error = s.code
	}
	return public
}

// placeOf gives the place of a step. file is "" for the case's own file.
func (t *Timeline) placeOf(written *scenario.Step) (file string, line int) {
	at := written.Place()
	if at.File != t.file {
		file = at.File.Name
	}
	return file, int(at.Line)
}

func microseconds(d time.Duration) float64 {
	return float64(d) / float64(time.Microsecond)
}
