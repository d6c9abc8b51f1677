package nixl

// #include "binding.h"
import "C"

import (
	"context"
	"errors"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ErrCanceled ends a transfer that was given up, or whose agent has closed.
var ErrCanceled = errors.New("it was given up")

// Piece is a run of bytes, by its offsets on each side. It is laid out as nx_piece.
type Piece struct{ Local, Remote, Size int64 }

// Plan describes a transfer.
type Plan struct {
	// Peer is the name of the agent that has registered Remote.
	Peer          string
	Read          bool
	Local, Remote Memory
	// Pieces lie within both, and none is empty. With no pieces, only Notice is sent.
	Pieces []Piece
	// Notice, if set, reaches the peer after the bytes have moved.
	Notice *string
	// Veto, if set, fails a transfer that NIXL has accepted, before it is posted.
	Veto error
}

// Transfer is a write or a read that has been posted.
type Transfer struct {
	agent *Agent
	peer  string
	// request is nil once the transfer has ended.
	request unsafe.Pointer
	start   time.Time
	outcome Outcome
	// Posting is how long NIXL took to make the request and post it.
	Posting time.Duration
}

// Outcome is how a transfer ended.
type Outcome struct {
	Err     error
	Elapsed time.Duration
}

// Post starts a transfer. An error means that it was refused, and nothing moves.
// A lost peer is the transfer's outcome, however soon NIXL knows of it.
func (a *Agent) Post(p Plan) (*Transfer, error) {
	process.Lock()
	defer process.Unlock()
	t := &Transfer{agent: a, peer: p.Peer, start: time.Now()}
	defer func() { t.Posting = time.Since(t.start) }()
	if len(p.Pieces) == 0 {
		if p.Notice != nil {
			t.end(a.notify(p.Peer, *p.Notice).orNil())
		}
		return t, nil
	}
	switch err := t.prepare(p); {
	case err != nil && !err.PeerLost:
		return nil, err
	case err != nil:
		t.end(err)
	case p.Veto != nil:
		t.end(nil)
		return nil, p.Veto
	case !t.advance(func() C.int { return C.nx_post(a.handle, t.request) }):
		if a.pending = append(a.pending, t); !a.polling {
			a.polling = true
			go a.pollPending()
		}
	}
	return t, nil
}

func (t *Transfer) prepare(p Plan) *Error {
	operation, notice, noticeSize := C.int(C.NX_WRITE), (*C.char)(nil), 0
	if p.Read {
		operation = C.NX_READ
	}
	if p.Notice != nil {
		notice, noticeSize = cText(*p.Notice), len(*p.Notice)
	}
	var request unsafe.Pointer
	defer func() { t.request = request }()
	return t.agent.callOn(p.Peer, func() C.int {
		return C.nx_prepare(t.agent.handle, cText(p.Peer), operation, p.Local.native(), p.Remote.native(),
			(*C.nx_piece)(unsafe.Pointer(&p.Pieces[0])), C.size_t(len(p.Pieces)), notice, C.size_t(noticeSize), &request)
	})
}

// advance makes a call that gives the request's status, and reports whether it has ended.
func (t *Transfer) advance(f func() C.int) bool {
	var status C.int
	err := t.agent.callOn(t.peer, func() C.int { status = f(); return status })
	if status != C.NX_IN_PROGRESS {
		t.end(err.orNil())
	}
	return t.request == nil
}

func (t *Transfer) poll() bool {
	return t.request == nil || t.advance(func() C.int { return C.nx_status(t.agent.handle, t.request) })
}

func (t *Transfer) end(err error) {
	t.outcome = Outcome{Err: err, Elapsed: time.Since(t.start)}
	if t.request != nil {
		if failed := call(func() C.int { return C.nx_release(t.agent.handle, t.request) }); err == nil {
			t.outcome.Err = failed.orNil()
		}
		t.request = nil
	}
}

// cancel releases a request that is under way. NIXL does not stop it.
func (t *Transfer) cancel() {
	if !t.poll() {
		t.end(ErrCanceled)
		t.agent.abandoned[t.peer] = true
	}
}

// Cancel gives the transfer up, unless it has ended.
func (t *Transfer) Cancel() {
	process.Lock()
	defer process.Unlock()
	t.cancel()
}

// Moving reports whether the transfer may still touch its memory. One that was given up may until its agent closes.
func (t *Transfer) Moving() bool {
	process.Lock()
	defer process.Unlock()
	return !t.poll() || t.outcome.Err == ErrCanceled && t.agent.handle != nil
}

// Outcome says how the transfer has ended, if it has.
func (t *Transfer) Outcome() (o Outcome, ended bool) {
	process.Lock()
	defer process.Unlock()
	ended = t.poll()
	return t.outcome, ended
}

// Wait is [Transfer.Outcome], once the transfer or ctx has ended.
func (t *Transfer) Wait(ctx context.Context) (Outcome, bool) {
	pollUntil(ctx, t.poll)
	return t.Outcome()
}

// pollPending asks after the transfers that no step waits for, since NIXL sends a transfer's notification only when it is asked.
func (a *Agent) pollPending() {
	for polling := true; polling; {
		time.Sleep(longestNap)
		process.Lock()
		a.pending = slices.DeleteFunc(a.pending, (*Transfer).poll)
		polling = len(a.pending) > 0
		a.polling = polling
		process.Unlock()
	}
}

const (
	spinTime   = 2 * time.Millisecond
	longestNap = time.Millisecond
)

// pollUntil calls done under the process's lock until it is true, or ctx has ended. NIXL has no call that waits.
// It spins at first, and then naps for a small share of the time so far, so that it measures that time well.
func pollUntil(ctx context.Context, done func() bool) bool {
	for start := time.Now(); ; {
		late := ctx.Err() != nil
		process.Lock()
		ended := done()
		process.Unlock()
		if ended || late {
			return ended
		}
		if waited := time.Since(start); waited > spinTime {
			nap := unix.NsecToTimespec(int64(min(waited/64, longestNap)))
			_ = unix.Nanosleep(&nap, nil) // time.Sleep takes a millisecond at least.
		}
	}
}
