package ucx

// #include "remote.h"
import "C"

import (
	"errors"
	"time"
	"unsafe"
)

// UCX takes any number of puts and gets, and holds a KiB or more for each until it ends. So an endpoint
// hands it the pieces of its transfers in batches, and keeps the rest in a backlog. A flush, a fence
// and an orderly close cover all earlier pieces, so they take their turn in the backlog too.
const (
	// maxInFlight bounds the puts and gets that UCX holds for one endpoint.
	maxInFlight = 8 * batchSize
	batchSize   = 512
)

// gpuSpin is how long a worker spins for a transfer from or to a GPU, as CUDA does for its own work.
// The wake-up at its end would come through the driver's callback thread, which is slow.
const gpuSpin = 5 * time.Millisecond

// Piece is a run of bytes, by its address on each side. It is not empty.
type Piece struct {
	Local, Remote uint64
	Size          int64
	// Mapping is the position, among those of the [Key], of the mapping that holds the remote bytes.
	Mapping int
}

// Pieces gives the pieces of a transfer in turn. Next is called up to Count times, on the worker's thread.
type Pieces struct {
	Count int
	Next  func() Piece
}

// transfer is a request whose pieces go to UCX in batches. It belongs to the worker's thread.
type transfer struct {
	key         *Key
	request     *Request
	pieces      Pieces
	gets, onGPU bool
	// next is the number of the first piece that has not been posted.
	next int
	// unfinished counts the batches in flight, plus 1 for the transfer's place in the backlog.
	unfinished int
	// failure is the first error of a batch, or of the endpoint.
	failure error
}

// Transfer posts a put, or a get, for each piece. Over shared memory and TCP, nothing checks the bounds.
// The end of a put frees its local bytes; only [Endpoint.Flush] says that they have arrived.
func (k *Key) Transfer(pieces Pieces, gets, onGPU bool) *Request {
	e := k.endpoint
	return e.worker.post(e, Data{}, func(op *C.ux_op, _ C.uintptr_t, _ C.size_t) {
		t := &transfer{
			key:        k,
			request:    e.worker.requests[op],
			pieces:     pieces,
			gets:       gets,
			onGPU:      onGPU,
			unfinished: 1,
		}
		k.transfers++
		t.request.onEnd = k.endTransfer
		e.enqueue(t.advance)
	})
}

// advance posts batches while the endpoint has room, and reports whether there is nothing more to post.
func (t *transfer) advance() (done bool) {
	e := t.key.endpoint
	for t.next < t.pieces.Count && t.failure == nil {
		t.failure = e.refusal()
		if t.failure != nil {
			break
		}
		size := min(batchSize, t.pieces.Count-t.next)
		if e.inFlight+size > maxInFlight {
			return false
		}
		t.postBatch(size)
	}
	t.finishOne(nil)
	return true
}

// postBatch hands UCX the next pieces.
func (t *transfer) postBatch(size int) {
	e := t.key.endpoint
	batch := e.worker.start(Data{}, func(op *C.ux_op, _ C.uintptr_t, _ C.size_t) {
		t.copyPieces(op, size)
		if t.onGPU {
			e.worker.spinUntil = time.Now().Add(gpuSpin)
		}
		C.ux_transfer(op, e.c, C.bool(t.gets))
	})
	t.next += size
	t.unfinished++
	e.inFlight += size
	batch.onEnd = func() {
		e.inFlight -= size
		t.finishOne(batch.outcome.Err)
		e.advanceBacklog()
	}
}

// copyPieces gives the op the next count pieces.
func (t *transfer) copyPieces(op *C.ux_op, count int) {
	op.pieces = calloc[C.ux_piece](count * C.sizeof_ux_piece)
	op.piece_count = C.size_t(count)
	slots := unsafe.Slice(op.pieces, count)
	for i := range slots {
		piece := t.pieces.Next()
		slots[i].local = C.uintptr_t(piece.Local)
		slots[i].remote = C.uint64_t(piece.Remote)
		slots[i].size = C.size_t(piece.Size)
		slots[i].key = t.key.handles[piece.Mapping]
	}
}

// finishOne counts one of the unfinished as done. After the last it ends
// the request, unless the end of the worker has done so.
func (t *transfer) finishOne(err error) {
	if t.failure == nil {
		t.failure = err
	}
	t.unfinished--
	if t.unfinished == 0 && t.request.op != nil {
		endOp(t.request.op, t.failure)
	}
}

// endOp ends an op that UCX does not know of, with nil or a [Status].
func endOp(op *C.ux_op, err error) {
	status, _ := errors.AsType[Status](err) // For nil it gives 0, which is UCS_OK.
	C.ux_on_end(nil, C.ux_status(status), unsafe.Pointer(op))
}

// enqueue adds advance to the backlog. Once it is first there, it is called until it reports that it is done.
func (e *Endpoint) enqueue(advance func() (done bool)) {
	e.backlog = append(e.backlog, advance)
	e.advanceBacklog()
}

// afterBacklog calls post once UCX has all the pieces of the endpoint's earlier transfers.
func (e *Endpoint) afterBacklog(post func()) {
	e.enqueue(func() bool {
		post()
		return true
	})
}

// advanceBacklog posts all that the endpoint has room for.
func (e *Endpoint) advanceBacklog() {
	for len(e.backlog) > 0 && e.backlog[0]() {
		e.backlog[0] = nil
		e.backlog = e.backlog[1:]
	}
}

// refusal gives the reason why the backlog can no longer be posted, or nil.
func (e *Endpoint) refusal() error {
	if err := e.usable(); err != nil {
		return err
	}
	if e.forced {
		return Canceled
	}
	return e.fenceFailure
}

// Fence orders the puts and gets that were posted before it ahead of those after it, on each endpoint.
// UCX may do that by a flush, which holds the worker until its peers have answered.
func (w *Worker) Fence() error {
	return w.Do(func() error {
		for e := range w.endpoints {
			if len(e.backlog) > 0 {
				e.afterBacklog(e.fenceAgain)
			}
		}
		return check(C.ux_fence(w.c))
	})
}

// fenceAgain extends a fence to the pieces that were in the backlog when it was asked for.
func (e *Endpoint) fenceAgain() {
	if e.refusal() == nil {
		e.fenceFailure = check(C.ux_fence(e.worker.c))
	}
}
