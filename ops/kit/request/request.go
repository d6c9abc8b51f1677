// Package request says what a request is, whichever library carries it: a
// transfer that goes on in the background, and whose failure cannot go unseen.
package request

import (
	"container/list"
	"context"
	"time"

	"scenariorunner/ops"
)

// Kind is the kind of every family's requests.
const Kind ops.Kind = "request"

// Transfer is a family's own request, which embeds a [State].
type Transfer interface {
	ops.Resource
	// Ended says whether the library has ended it, and how long after it was posted. It does not block.
	Ended() (elapsed time.Duration, ended bool)
	// Await waits for its end and gives its error, or one with the code
	// [ops.Timeout] if ctx ends first. It may be called again.
	Await(ctx context.Context) *ops.Error
}

// State makes a [Transfer] an [ops.Activity]. The end of the case waits for
// one that is open, and fails with it, unless it is excused.
type State struct {
	// Excused says that the case does not care how it ends.
	Excused bool

	transfer Transfer
	ledger   *list.List
	place    *list.Element
}

// Ledger lists the open requests of a manager or an agent: those whose end no step has seen.
type Ledger[T Transfer] struct{ open list.List }

// Add opens a request that has just been posted, and whose State is s.
func (l *Ledger[T]) Add(t T, s *State) {
	s.transfer, s.ledger, s.place = t, &l.open, l.open.PushBack(t)
}

// Open gives the open requests, oldest first.
func (l *Ledger[T]) Open() []T {
	open := make([]T, 0, l.open.Len())
	for e := l.open.Front(); e != nil; e = e.Next() {
		open = append(open, e.Value.(T))
	}
	return open
}

// Active implements [ops.Activity].
func (s *State) Active() bool {
	_, ended := s.transfer.Ended()
	return !ended
}

// Settle implements [ops.Activity].
func (s *State) Settle(deadline time.Time) error {
	if s.Excused || s.Seen() {
		return nil
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	if err := s.transfer.Await(ctx); err != nil {
		return err
	}
	return nil
}

// Seen reports whether a step has taken the request's end upon itself.
func (s *State) Seen() bool { return s.place == nil }

// MarkSeen takes the request off its ledger. A Release must call it.
func (s *State) MarkSeen() {
	if s.place != nil {
		s.ledger.Remove(s.place)
		s.place = nil
	}
}

// See is [Transfer.Await] for a step, which thereby sees the end. A timeout leaves the request open.
func (s *State) See(ctx context.Context) *ops.Error {
	err := s.transfer.Await(ctx)
	if err == nil || err.Code != ops.Timeout {
		s.MarkSeen()
	}
	return err
}

// Wait is See until the step's time is up. The step's elapsed_us then runs from when the request was posted.
func (s *State) Wait(c ops.Call) error {
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	err := s.See(ctx)
	if elapsed, _ := s.transfer.Ended(); s.Seen() {
		c.SetElapsed(elapsed)
	}
	if err != nil {
		return err
	}
	return nil
}
