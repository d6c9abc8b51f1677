package nixl

// #include "binding.h"
import "C"

import (
	"context"
	"errors"
	"time"
	"unsafe"
)

// ErrCanceled ends a transfer that was given up, or whose agent has closed.
var ErrCanceled = errors.New("it was given up")

// Piece is a run of bytes, by its address on each side. It is not empty, and is laid out as nx_piece.
type Piece struct {
	Local, Remote uint64
	Size          int64
}

// maxDescriptors bounds the pieces of one request. NIXL posts them all at once, and holds
// about a KiB for each. A transfer of more pieces is several requests, one after the other.
const maxDescriptors = 100_000

// TransferSpec describes a transfer.
type TransferSpec struct {
	// Peer is the name of the agent that has registered the remote memory.
	Peer          string
	Read          bool
	Local, Remote Memory
	// Pieces is called for each post, and gives a function that gives the Count pieces in turn.
	// Each lies within one registered span on each side. With a Count of 0, only Notice is sent.
	Pieces func() (next func() Piece)
	Count  int
	// Notice, if set, reaches the peer after the bytes have moved.
	Notice *string
	// Veto, if set, fails a transfer that NIXL has accepted, before it is posted.
	Veto error
}

// Transfer is a write or a read that has been posted.
type Transfer struct {
	agent *Agent
	spec  TransferSpec
	// next is the number of the first piece that no request has had yet, and nextPiece gives that piece.
	next      int
	nextPiece func() Piece
	// request is nil once the transfer has ended.
	request unsafe.Pointer
	start   time.Time
	outcome Outcome
	// posting sums the time that it took to make the requests and post them.
	posting time.Duration
}

// Outcome is how a transfer ended.
type Outcome struct {
	Err     error
	Elapsed time.Duration
}

// Post starts a transfer. An error means that it was refused, and nothing moves.
// A lost peer is the transfer's outcome, however soon NIXL knows of it.
func (a *Agent) Post(spec TransferSpec) (*Transfer, error) {
	process.Lock()
	defer process.Unlock()
	t := &Transfer{agent: a, spec: spec, nextPiece: spec.Pieces(), start: time.Now()}
	if spec.Count == 0 {
		if spec.Notice != nil {
			t.end(a.notify(spec.Peer, *spec.Notice).orNil())
		}
		t.posting = time.Since(t.start)
		return t, nil
	}
	if err := t.postRequest(); err != nil {
		return nil, err
	}
	t.postRest()
	if t.request != nil {
		a.addPending(t)
	}
	return t, nil
}

// Posting gives how long NIXL has taken so far to make the transfer's requests and post them.
func (t *Transfer) Posting() time.Duration {
	process.Lock()
	defer process.Unlock()
	return t.posting
}

// postRequest makes a request of the next pieces, and posts it. An error means that it was refused.
func (t *Transfer) postRequest() error {
	start := time.Now()
	defer func() { t.posting += time.Since(start) }()
	if err := t.prepare(t.takePieces()); err != nil {
		if !err.PeerLost {
			return err
		}
		t.end(err)
		return nil
	}
	if t.spec.Veto != nil {
		t.end(nil) // That releases the request.
		return t.spec.Veto
	}
	t.advance(func() C.int { return C.nx_post(t.agent.handle, t.request) })
	return nil
}

// postRest posts further requests, for as long as the latest request has ended well.
func (t *Transfer) postRest() {
	for t.request == nil && t.outcome.Err == nil && t.next < t.spec.Count {
		if err := t.postRequest(); err != nil {
			t.end(err)
		}
	}
}

// takePieces gives the pieces of the next request.
func (t *Transfer) takePieces() []Piece {
	pieces := make([]Piece, min(t.spec.Count-t.next, maxDescriptors))
	for i := range pieces {
		pieces[i] = t.nextPiece()
	}
	t.next += len(pieces)
	return pieces
}

// prepare makes a request. The transfer's last request carries the notice.
func (t *Transfer) prepare(pieces []Piece) *Error {
	spec := t.spec
	operation := C.int(C.NX_WRITE)
	if spec.Read {
		operation = C.NX_READ
	}
	var notice *C.char
	var noticeSize C.size_t
	if spec.Notice != nil && t.next == spec.Count {
		notice = cText(*spec.Notice)
		noticeSize = C.size_t(len(*spec.Notice))
	}
	var request unsafe.Pointer
	err := t.agent.callOn(spec.Peer, func() C.int {
		return C.nx_prepare(t.agent.handle, cText(spec.Peer), operation, spec.Local.native(), spec.Remote.native(),
			(*C.nx_piece)(unsafe.Pointer(&pieces[0])), C.size_t(len(pieces)), notice, noticeSize, &request)
	})
	t.request = request
	return err
}

// advance makes a call that gives the request's status, and releases the request if it has ended.
func (t *Transfer) advance(f func() C.int) {
	var status C.int
	err := t.agent.callOn(t.spec.Peer, func() C.int {
		status = f()
		return status
	})
	if status != C.NX_IN_PROGRESS {
		t.end(err.orNil())
	}
}

// poll reports whether the transfer has ended.
func (t *Transfer) poll() bool {
	if t.request != nil {
		t.advance(func() C.int { return C.nx_status(t.agent.handle, t.request) })
		t.postRest()
	}
	return t.request == nil
}

// end records an outcome, and releases the current request. If there are further pieces, [Transfer.postRest] goes on.
func (t *Transfer) end(err error) {
	t.outcome = Outcome{Err: err, Elapsed: time.Since(t.start)}
	if t.request == nil {
		return
	}
	releaseErr := call(func() C.int { return C.nx_release(t.agent.handle, t.request) })
	t.request = nil
	if err == nil {
		t.outcome.Err = releaseErr.orNil()
	}
}

// cancel releases a request that is under way. NIXL does not stop it.
func (t *Transfer) cancel() {
	if !t.poll() {
		t.end(ErrCanceled)
		t.agent.abandoned[t.spec.Peer] = true
	}
}

// Cancel gives the transfer up, unless it has ended.
func (t *Transfer) Cancel() {
	process.Lock()
	defer process.Unlock()
	t.cancel()
}

// Moving reports whether the transfer may still touch its memory.
// A transfer that was given up may do so until its agent closes.
func (t *Transfer) Moving() bool {
	process.Lock()
	defer process.Unlock()
	if ended := t.poll(); !ended {
		return true
	}
	return t.outcome.Err == ErrCanceled && t.agent.handle != nil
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
