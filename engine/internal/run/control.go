package run

import (
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/schema/grammar"
)

// Sleep implements [grammar.Engine]. Only a timeout of the step, or of a block around it, cuts it short.
func (s *sending) Sleep(d time.Duration) error {
	if d == 0 {
		return nil
	}
	f := s.in.Frame
	if f.Deadline = f.Within(s.in.Timeout); clock.Await(s.ctx.Done(), f.Within(d)) {
		return s.ctx.Err()
	}
	if failed := f.Overdue(); failed != nil {
		return &failed.Error
	}
	return nil
}

var signalVerbs = map[grammar.Signal]worker.Verb{grammar.SignalKill: worker.Kill, grammar.SignalStop: worker.Stop, grammar.SignalExit: worker.Exit}

// Signal implements [grammar.Engine].
func (s *sending) Signal(signal grammar.Signal) error {
	p := s.proc(s.in.Proc)
	err := s.start(p)
	if err != nil {
		return err
	}
	verb, sends := signalVerbs[signal]
	if sends && p.lastID > p.staleUpTo && !p.worker.Stopped() && !p.worker.Exited() {
		// The reply says what has gone wrong since the last step, which the process may never tell otherwise.
		ping := worker.Request{Verb: worker.CheckWatches, Limit: s.timeout}
		if _, err := s.lane.send(p, ping, nil, nil, nil); err != nil {
			return err
		}
	}
	switch {
	case p.worker.Exited():
		lost := p.worker.Death()
		lost.How += " before this step"
		err = lost
	case sends:
		err = p.worker.Signal(verb, s.timeout)
	default:
		err = p.worker.Continue(s.timeout)
	}
	if err != nil {
		return s.lose(p, err)
	}
	if verb == worker.Kill || verb == worker.Exit {
		s.bury(p)
	}
	return nil
}

// Log implements [grammar.Engine].
func (s *sending) Log() (text string, cut bool) { return s.proc(s.in.Proc).printed() }
