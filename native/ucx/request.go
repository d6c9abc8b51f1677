package ucx

// #include "worker.h"
import "C"

import (
	"bytes"
	"context"
	"time"
	"unsafe"

	"scenariorunner/native/device"
)

// Data is the memory that a request sends from or receives into.
type Data struct {
	// Span must stay valid until the request has ended.
	Span device.Span
	// Vector, unless empty, stands in for Span in a tagged send or receive.
	Vector []device.Span
	// Bytes, unless nil, stands in for Span in any request. The request works on a copy of its own.
	Bytes []byte
}

// Message describes a tagged message, or an active one, which has a [Message.Label].
type Message struct {
	Tag uint64
	// Length is the sender's, also when the receive was too short.
	Length int64
}

// Outcome is how a request ended.
type Outcome struct {
	// Err is nil or a [Status].
	Err error
	// Message is set for a receive that succeeded or was [Truncated].
	Message Message
	// Bytes is the request's copy of [Data.Bytes], as it was at the end.
	Bytes   []byte
	Elapsed time.Duration
}

// Request is an operation in the background. It stays readable after its worker has closed.
type Request struct {
	worker  *Worker
	posted  time.Time
	done    chan struct{}
	outcome Outcome

	// The fields below belong to the worker's thread, and are of no use once the request has ended.
	op *C.ux_op
	// ownBytes is the request's copy of [Data.Bytes], in C memory behind op.
	ownBytes []byte
	// onEnd, if set, is called when the request has its outcome.
	onEnd func()
	// closes says that the request is the closing of an endpoint.
	closes bool
}

// starter hands an op and its data to UCX.
type starter func(op *C.ux_op, address C.uintptr_t, length C.size_t)

// post starts a request on the thread. If the worker is closed, or an endpoint
// is given that is not usable, the request ends at once with that cause.
func (w *Worker) post(e *Endpoint, data Data, start starter) *Request {
	var r *Request
	err := w.Do(func() error {
		if e != nil {
			if err := e.usable(); err != nil {
				return err
			}
		}
		r = w.start(data, start)
		return nil
	})
	if err != nil {
		r = &Request{worker: w, done: make(chan struct{}), outcome: Outcome{Err: err}}
		close(r.done)
	}
	return r
}

// start is post for a caller that is on the thread.
func (w *Worker) start(data Data, start starter) *Request {
	op := calloc[C.ux_op](len(data.Bytes) + len(data.Vector)*C.sizeof_ux_dt_iov)
	op.worker = w.c
	r := &Request{worker: w, done: make(chan struct{}), op: op}
	w.requests[op] = r
	address, length := r.placeData(data)
	r.posted = time.Now()
	start(op, address, length)
	return r
}

// placeData gives the address and the length that UCX takes for the data.
// UCX must not keep Go's memory, so bytes and vectors are copied to the room behind the op.
func (r *Request) placeData(data Data) (C.uintptr_t, C.size_t) {
	if data.Bytes == nil && len(data.Vector) == 0 {
		return C.uintptr_t(data.Span.Address), C.size_t(data.Span.Size)
	}
	room := unsafe.Add(unsafe.Pointer(r.op), unsafe.Sizeof(*r.op))
	if data.Bytes != nil {
		r.ownBytes = unsafe.Slice((*byte)(room), len(data.Bytes))
		copy(r.ownBytes, data.Bytes)
		return C.uintptr_t(uintptr(room)), C.size_t(len(data.Bytes))
	}
	vector := unsafe.Slice((*C.ux_dt_iov)(room), len(data.Vector))
	for i, span := range data.Vector {
		vector[i] = C.ux_dt_iov{buffer: C.uintptr_t(span.Address), length: C.size_t(span.Size)}
	}
	r.op.vector = true
	return C.uintptr_t(uintptr(room)), C.size_t(len(vector))
}

// end records the outcome, frees the request's C memory and wakes its waiters. It runs on the thread.
func (r *Request) end(err error) {
	r.outcome = Outcome{
		Err:     err,
		Message: messageOf(r.op.info),
		Bytes:   bytes.Clone(r.ownBytes),
		Elapsed: time.Since(r.posted),
	}
	delete(r.worker.requests, r.op)
	C.free(unsafe.Pointer(r.op.pieces))
	C.free(unsafe.Pointer(r.op))
	r.op = nil
	r.ownBytes = nil
	if r.onEnd != nil {
		r.onEnd()
	}
	close(r.done)
}

func messageOf(info C.ux_tag_recv_info) Message {
	return Message{Tag: uint64(info.sender_tag), Length: int64(info.length)}
}

// Outcome says how the request ended, if it has. It does not block.
func (r *Request) Outcome() (o Outcome, ended bool) {
	if !isClosed(r.done) {
		return Outcome{}, false
	}
	return r.outcome, true
}

// Test is Outcome after a turn of progress.
func (r *Request) Test() (o Outcome, ended bool) {
	r.worker.takeTurn()
	return r.Outcome()
}

// Wait is Outcome, once the request or ctx has ended.
func (r *Request) Wait(ctx context.Context) (o Outcome, ended bool) {
	stopDriving := r.worker.Drive()
	defer stopDriving()
	select {
	case <-r.done:
	case <-ctx.Done():
	}
	return r.Outcome()
}

// Cancel ends a receive that no message has matched. Any other request goes on.
func (r *Request) Cancel() {
	r.worker.run(func() {
		if r.op != nil {
			r.worker.cancel(r.op)
		}
	})
}

// Receive posts a receive for a message, from any endpoint, whose tag agrees with tag in the bits of mask.
func (w *Worker) Receive(data Data, tag, mask uint64) *Request {
	return w.post(nil, data, func(op *C.ux_op, address C.uintptr_t, length C.size_t) {
		C.ux_receive(op, address, length, C.uint64_t(tag), C.uint64_t(mask))
	})
}

// Probe describes the oldest message that such a receive would match.
func (w *Worker) Probe(tag, mask uint64) (m Message, found bool) {
	w.run(func() { m, found = w.probe(tag, mask) })
	return m, found
}

// AwaitMessage is Probe, once there is such a message or ctx has ended.
func (w *Worker) AwaitMessage(ctx context.Context, tag, mask uint64) (m Message, found bool) {
	_ = w.await(ctx, func() bool {
		m, found = w.probe(tag, mask)
		return found
	})
	return m, found
}

func (w *Worker) probe(tag, mask uint64) (Message, bool) {
	var info C.ux_tag_recv_info
	found := C.ux_probe(w.c, C.uint64_t(tag), C.uint64_t(mask), &info)
	return messageOf(info), bool(found)
}
