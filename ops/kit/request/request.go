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
	// Ended says whether the library has ended the transfer, and how long after it was posted. It does not block.
	Ended() (elapsed time.Duration, ended bool)
	// Await waits for the transfer to end and gives its error. If ctx ends first,
	// the error has the code [ops.Timeout]. Await may be called again.
	Await(ctx context.Context) *ops.Error
}

// State makes a [Transfer] an [ops.Activity]. A request is open from its posting until a step has seen it end.
// The end of the case waits for each open request that is not excused, and fails if the request does.
type State struct {
	// Excused says that the case does not care how the request ends.
	Excused bool

	transfer Transfer
	open     bool
	// ledger and place are set while the request is in a [Ledger].
	ledger *list.List
	place  *list.Element
}

// Posted opens the request of a transfer that has just been posted.
func (s *State) Posted(t Transfer) {
	s.transfer = t
	s.open = true
}

// Ledger lists open requests, for a family whose steps act on all the requests of a connection.
type Ledger[T Transfer] struct{ open list.List }

// Add is [State.Posted] for a request that the ledger is to list. s is the State of t.
func (l *Ledger[T]) Add(t T, s *State) {
	s.Posted(t)
	s.ledger = &l.open
	s.place = l.open.PushBack(t)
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
	if s.Excused || !s.open {
		return nil
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	if err := s.transfer.Await(ctx); err != nil {
		return err
	}
	return nil
}

// IsOpen implements [ops.Request]. A request is open until a step has seen its end.
func (s *State) IsOpen() bool { return s.open }

// MarkSeen closes the request, and takes it off its ledger. The Release of a [Transfer] must call it.
func (s *State) MarkSeen() {
	s.open = false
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
	if !s.open {
		elapsed, _ := s.transfer.Ended()
		c.SetElapsed(elapsed)
	}
	// A nil *ops.Error must not become an error.
	if err != nil {
		return err
	}
	return nil
}
