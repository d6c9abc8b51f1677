package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// coordinate runs the op's coordinator. A panic fails the step, even if the coordinator ignored its error.
func (s *runningStep) coordinate(args any) (any, error) {
	var result any
	var err error
	s.catchPanic("the op's Coordinate", func() {
		result, err = s.in.Op.Coordinate(s, args)
		// An op's error may panic when it is read, so it is read here.
		if err != nil {
			err = ops.Classify(err)
		}
	})

	// A coordinator that panicked has not waited for its goroutines.
	s.calls.Lock()
	defer s.calls.Unlock()
	if panicked := s.panicked.Load(); panicked != nil {
		return nil, panicked
	}
	return result, err
}

// catchPanic runs an op's code in the runner's process, and keeps the step's first panic. subject names that code.
func (s *runningStep) catchPanic(subject string, code func()) {
	panicked := scenario.Guard(subject, code)
	s.panicked.CompareAndSwap(nil, panicked)
}

// NamesResult implements [ops.Coordinator].
func (s *runningStep) NamesResult() bool { return s.in.Node.Get("as") != nil }

// Invoke implements [ops.Coordinator].
func (s *runningStep) Invoke(name string, h ops.Handler, args, result any) error {
	s.calls.RLock()
	defer s.calls.RUnlock()
	var err error
	if s.panicked.Load() == nil {
		s.catchPanic("a call of the op's part", func() {
			err = s.invoke(cmp.Or(name, s.in.Proc), h, args, result)
		})
	}
	if panicked := s.panicked.Load(); panicked != nil {
		return panicked
	}
	return err
}

// invoke runs a handler in the named process, within the step's time.
func (s *runningStep) invoke(name string, h ops.Handler, args, result any) error {
	p := s.process(name)
	p.calling.Lock()
	defer p.calling.Unlock()
	if err := s.start(p); err != nil {
		return err
	}
	reply, err := s.send(p, s.requestFor(p), h, args, result)
	s.noteCall(p)
	for _, handle := range reply.Opened {
		s.timeline.Posted(name, handle, s.in.Step)
	}
	if err != nil {
		err = s.explainFailure(err, reply, p)
	}

	faults := s.placeFaults(reply.Faults, p, plan.InStep)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
	s.elapsed = reply.Elapsed
	if s.in.Op.Coordinate != nil && !slices.Contains(s.called, name) {
		s.called = append(s.called, name)
	}
	if reply.Emulated {
		s.emulated = true
	}
	if err != nil {
		s.failedIn = name
	}
	return err
}

// requestFor gives the request for the step's next call to a process.
// It also notes the process in the rounds of the repeats around the step.
func (s *runningStep) requestFor(p *process) worker.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := worker.Request{
		Verb:  worker.Handle,
		Limit: clock.Until(s.deadline),
		Seed:  s.seeds.Uint64(),
		Site:  worker.Site{Number: s.sites.numberOf(s.in), Start: s.started.Sub(s.runningCase.started)},
	}
	s.round.mark(p)
	s.portables.offer(&request, p, s.in.Handles)
	return request
}

// explainFailure adds to a call's error the facts that only the step knows: its timeout, and the names of its handles.
func (s *runningStep) explainFailure(err error, reply worker.Reply, p *process) error {
	failed, isClassified := errors.AsType[*ops.Error](err)
	if isClassified && failed.Code == ops.Timeout && p.worker == nil {
		failed.Message = fmt.Sprintf("no answer within %s, so the process %s was killed", s.timeout, p.name)
	}
	for _, use := range s.in.Handles {
		handle := use.Object.Handle
		if handle.ID == reply.Stale && handle.Proc == p.name {
			err = ops.Errorf(ops.Stale, "%s is stale: %v", yamleval.NameOf(use.Node), reply.Error)
		}
	}
	return err
}
