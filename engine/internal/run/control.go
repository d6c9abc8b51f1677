package run

import (
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/schema/grammar"
)

var _ grammar.Engine = (*runningStep)(nil)

// Sleep implements [grammar.Engine]. Only a timeout of the step, or of a block around it, cuts the sleep short.
func (s *runningStep) Sleep(d time.Duration) error {
	if d == 0 {
		return nil
	}
	frame := s.in.Frame
	frame.Deadline = frame.Within(s.in.Timeout)
	halted := clock.Await(s.ctx.Done(), frame.Within(d))
	if halted {
		return s.ctx.Err()
	}
	if failed := frame.Overdue(); failed != nil {
		return &failed.Error
	}
	return nil
}

// Signal implements [grammar.Engine].
func (s *runningStep) Signal(signal grammar.Signal) error {
	p := s.process(s.in.Proc)
	if err := s.start(p); err != nil {
		return err
	}
	if signal != grammar.SignalCont {
		if err := s.checkBeforeSilence(p); err != nil {
			return err
		}
	}
	if p.worker.Exited() {
		lost := p.worker.Death()
		lost.How += " before this step"
		return s.lose(p, lost)
	}

	var err error
	switch signal {
	case grammar.SignalKill:
		err = p.worker.Signal(worker.Kill, s.timeout)
	case grammar.SignalExit:
		err = p.worker.Signal(worker.Exit, s.timeout)
	case grammar.SignalStop:
		err = p.worker.Signal(worker.Stop, s.timeout)
	case grammar.SignalCont:
		err = p.worker.Continue(s.timeout)
	}
	if err != nil {
		return s.lose(p, err)
	}
	s.noteSignal(p, signal)
	if signal == grammar.SignalKill || signal == grammar.SignalExit {
		s.bury(p)
	}
	return nil
}

// noteSignal puts a signal that has been delivered on the timeline.
func (s *runningStep) noteSignal(p *process, signal grammar.Signal) {
	switch signal {
	case grammar.SignalKill:
		s.timeline.Died(p.name, results.Kill, s.in.Step)
	case grammar.SignalExit:
		s.timeline.Died(p.name, results.Exit, s.in.Step)
	case grammar.SignalStop:
		s.timeline.Frozen(p.name, s.in.Step)
	case grammar.SignalCont:
		s.timeline.Resumed(p.name)
	}
}

// checkBeforeSilence asks a process for its damaged guards and failed programs, before a signal after which
// it may never answer again. The answer goes to [process.ifLost], so it counts only if the process does not.
func (s *runningStep) checkBeforeSilence(p *process) error {
	if !p.hasHandles() || p.worker.Stopped() || p.worker.Exited() {
		return nil
	}
	_, err := s.ask(p, worker.Request{Verb: worker.CheckWatches, Limit: s.timeout})
	return err
}

// Log implements [grammar.Engine].
func (s *runningStep) Log() (text string, cut bool) {
	return s.process(s.in.Proc).printed()
}
