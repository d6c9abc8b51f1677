package ucx

// #include "worker.h"
import "C"

import (
	"context"
	"strings"
	"unsafe"
)

// Endpoint is one end of a link between two workers.
type Endpoint struct {
	worker *Worker

	// The fields below belong to the worker's thread. c is nil once UCX has let go of the endpoint.
	c *C.ux_endpoint
	// closing is the request that closes the endpoint, or nil before that has begun.
	closing *Request
	// failure keeps the status in c, once c is gone.
	failure error
	// forced says that a close by force was asked for, so that no later close may flush.
	forced bool
	// backlog holds the calls that wait for room among the puts and gets in flight, oldest first.
	backlog  []func() (done bool)
	inFlight int
	// fenceFailure is the error of a fence that was in the backlog. Nothing after it would be in order.
	fenceFailure error
}

// Connect makes an endpoint to the worker with the given address. UCX checks
// nothing in the address, so it must be exactly the bytes that [Worker.Address] gave.
func (w *Worker) Connect(address []byte) (*Endpoint, error) {
	return w.openEndpoint(func(c *C.ux_endpoint) C.ux_status {
		return C.ux_connect(w.c, c, unsafe.Pointer(unsafe.SliceData(address)))
	})
}

// openEndpoint is newEndpoint for a caller that is not on the thread.
func (w *Worker) openEndpoint(create func(*C.ux_endpoint) C.ux_status) (*Endpoint, error) {
	var opened *Endpoint
	err := w.Do(func() (err error) {
		opened, err = w.newEndpoint(create)
		return err
	})
	return opened, err
}

// newEndpoint has create make UCX's endpoint. It runs on the thread.
func (w *Worker) newEndpoint(create func(*C.ux_endpoint) C.ux_status) (*Endpoint, error) {
	c := calloc[C.ux_endpoint](0)
	c.peer_errors = C.bool(w.options.PeerErrors)
	if err := check(create(c)); err != nil {
		C.free(unsafe.Pointer(c))
		return nil, err
	}
	e := &Endpoint{worker: w, c: c}
	w.endpoints[e] = struct{}{}
	return e, nil
}

// usable says why nothing may be posted on the endpoint, or gives nil. It runs on the thread.
// A send on an endpoint that failed while it was connecting can spin inside UCX for ever.
func (e *Endpoint) usable() error {
	if e.closing != nil {
		return Canceled
	}
	return check(e.c.failure)
}

// Send posts a tagged message.
func (e *Endpoint) Send(data Data, tag uint64) *Request {
	const sync = false
	return e.send(data, tag, sync)
}

// SendSync is Send for a message that does not end before a receive has matched it.
func (e *Endpoint) SendSync(data Data, tag uint64) *Request {
	const sync = true
	return e.send(data, tag, sync)
}

func (e *Endpoint) send(data Data, tag uint64, sync bool) *Request {
	return e.worker.post(e, data, func(op *C.ux_op, address C.uintptr_t, length C.size_t) {
		C.ux_send(op, e.c, address, length, C.uint64_t(tag), C.bool(sync))
	})
}

// Flush posts a request that ends when the transports have passed on all that they
// hold. It does not wait for a send whose receive is not posted.
func (e *Endpoint) Flush() *Request {
	return e.worker.post(e, Data{}, func(op *C.ux_op, _ C.uintptr_t, _ C.size_t) {
		e.afterBacklog(func() {
			if err := e.refusal(); err != nil {
				endOp(op, err)
				return
			}
			C.ux_flush(op, e.c)
		})
	})
}

// Write adds bytes to the endpoint's stream, which is apart from its tagged messages.
func (e *Endpoint) Write(p []byte) *Request {
	return e.worker.post(e, Data{Bytes: p}, func(op *C.ux_op, address C.uintptr_t, length C.size_t) {
		C.ux_write(op, e.c, address, length)
	})
}

// Read waits for the next piece of the stream that the other end writes.
func (e *Endpoint) Read(ctx context.Context) ([]byte, error) {
	var data []byte
	var failure error
	err := e.worker.await(ctx, func() bool {
		data, failure = e.tryRead()
		return data != nil || failure != nil
	})
	if err != nil {
		return nil, err
	}
	return data, failure
}

// tryRead gives the next piece of the stream, or nil if none has come. It runs on the thread.
func (e *Endpoint) tryRead() ([]byte, error) {
	if e.closing != nil {
		return nil, Canceled
	}
	// Bytes that came before a failure are still given out.
	var length C.size_t
	piece := C.ux_read(e.c, &length)
	if piece == nil {
		return nil, check(e.c.failure)
	}
	defer C.ux_read_done(e.c, piece)
	return C.GoBytes(piece, C.int(length)), nil
}

// Transports names the transports that UCX has chosen for the endpoint.
func (e *Endpoint) Transports() []string {
	var names []string
	e.worker.run(func() {
		if e.closing == nil {
			names = e.chosenTransports()
		}
	})
	return names
}

// chosenTransports runs on the thread.
func (e *Endpoint) chosenTransports() []string {
	return transportsIn(printed(C.ux.ucp_ep_print_info, e.c.handle))
}

// AwaitWireUp waits until an endpoint from [Worker.Dial] or [Worker.Accept] can carry a stream.
// UCX replays an earlier write on a lane that may lack the function for it (openucx/ucx#6872).
func (e *Endpoint) AwaitWireUp(ctx context.Context) error {
	if !strings.HasPrefix(Loaded(), "1.13.") {
		return e.awaitFlush(ctx)
	}
	// 1.13 aborts if a flush is still unanswered when the worker ends, and so it does for a write that waits
	// on the connection manager's lane. So wait only until it has chosen transports, which needs no answer
	// from the peer. That would not do for every version: 1.22 crashes if it is asked for them so early.
	return e.worker.await(ctx, func() bool { return e.usable() != nil || len(e.chosenTransports()) > 0 })
}

func (e *Endpoint) awaitFlush(ctx context.Context) error {
	outcome, ended := e.Flush().Wait(ctx)
	if !ended {
		return ctx.Err()
	}
	return outcome.Err
}

// Failure gives the status that UCX has passed to the error callback, or nil.
// The other end's closing may count as a failure too.
func (e *Endpoint) Failure() error {
	var failure error
	workerErr := e.worker.Do(func() error {
		failure = e.failure
		if e.c != nil {
			failure = check(e.c.failure)
		}
		return nil
	})
	if workerErr != nil {
		return e.failure // The thread has ended, so the field no longer changes.
	}
	return failure
}

// Close starts to close the endpoint, unless that has begun, and gives it until
// ctx ends. It flushes first unless forced. UCX can force only with peer error
// handling; without that, the endpoint is left for the end of its worker.
func (e *Endpoint) Close(ctx context.Context, force bool) {
	var closing *Request
	e.worker.run(func() {
		e.close(force)
		closing = e.closing
	})
	if closing != nil {
		closing.Wait(ctx)
	}
}

// close is Close for a caller that is on the thread. It does not wait.
func (e *Endpoint) close(force bool) {
	if e.closing != nil {
		return
	}
	if force {
		e.forced = true
	}
	// Force cancels the backlog at once, and an orderly close waits for it.
	e.afterBacklog(e.startClosing)
}

func (e *Endpoint) startClosing() {
	if e.closing != nil {
		return
	}
	// To flush an endpoint that has failed would only print errors.
	if e.c.failure != C.UX_UCS_OK {
		e.forced = true
	}
	if e.forced && !bool(e.c.peer_errors) {
		return // UCX cannot force it, so the endpoint ends with its worker.
	}
	for key := range e.worker.keys {
		if key.endpoint == e {
			key.drop()
		}
	}
	e.closing = e.worker.start(Data{}, func(op *C.ux_op, _ C.uintptr_t, _ C.size_t) {
		C.ux_close(op, e.c, C.bool(e.forced))
	})
	e.closing.closes = true
	e.closing.onEnd = e.forget
}

// forget frees an endpoint that UCX has let go of, and keeps only its failure.
func (e *Endpoint) forget() {
	e.failure = check(e.c.failure)
	status := Status(e.c.failure)
	meansPeerGone := status.PeerLost() || status == Unreachable || status == Rejected
	if e.failure != nil && !meansPeerGone {
		Warnf("UCX gave a connection's error callback %q, which is not how it reports a peer that has gone", status)
	}
	C.free(unsafe.Pointer(e.c))
	e.c = nil
	delete(e.worker.endpoints, e)
}
