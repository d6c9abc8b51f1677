package run

import (
	"slices"
	"time"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/ops"
)

// Poll implements [ops.Pacer].
func (s *runningStep) Poll(round func() (bool, error)) (bool, error) {
	const firstPause, longestPause = time.Millisecond, 20 * time.Millisecond
	end := s.deadline
	defer func() { s.deadline = end }()
	for pause := firstPause; ; pause = min(pause+firstPause, longestPause) {
		s.deadline = clock.Now().Add(max(clock.Until(end), s.defaultTimeout()))
		if done, err := round(); done || err != nil {
			return done, err
		}
		if halted := clock.Await(s.ctx.Done(), clock.Now().Add(pause)); halted {
			return false, s.ctx.Err()
		}
		if clock.Now().After(end) {
			return false, nil
		}
	}
}

// Aside implements [ops.Pacer].
func (s *runningStep) Aside(limit time.Duration, work func()) {
	left, timeout := clock.Until(s.deadline), s.timeout
	s.timeout = limit
	s.deadline = clock.Now().Add(limit)
	work()
	s.timeout = timeout
	s.deadline = clock.Now().Add(left)
}

// Borrow implements [ops.Pacer]. It waits for no turn, so it cannot deadlock with another parallel item.
func (s *runningStep) Borrow(handles []ops.Handle, work func()) ops.Presence {
	held := s.processesToLock()
	presence := ops.Present
	for _, handle := range handles {
		p := s.process(handle.Proc)
		if s.isParallel() && !slices.Contains(held, p) {
			if !p.turn.TryLock() {
				presence = max(presence, ops.Away)
				continue
			}
			defer p.turn.Unlock()
			held = append(held, p)
		}
		switch {
		case handle.ID <= p.staleUpTo:
			presence = ops.Gone
		case p.worker.Stopped():
			presence = max(presence, ops.Away)
		}
	}
	if presence == ops.Present {
		work()
	}
	return presence
}
