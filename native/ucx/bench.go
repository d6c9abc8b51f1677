package ucx

// #include "bench.h"
import "C"

import (
	"context"
	"sync/atomic"
	"time"
	"unsafe"

	"scenariorunner/native/device"
)

// LoopOp is the call that a loop times.
type LoopOp int

// The calls that a loop can time.
const (
	TagLoop    LoopOp = C.UX_LOOP_TAG
	PutLoop    LoopOp = C.UX_LOOP_PUT
	GetLoop    LoopOp = C.UX_LOOP_GET
	ActiveLoop LoopOp = C.UX_LOOP_ACTIVE
)

// Loop is one end's share of a timed exchange. The two ends differ in Leads, and swap the tags.
type Loop struct {
	Op LoopOp
	// Remote is the other end's Receive for puts, and its Send for gets. Key gives access to it.
	Remote uint64
	Key    *Key
	// Send and Receive are of one size.
	Send, Receive       device.Span
	SendTag, ReceiveTag uint64
	// Leads marks the end that sends first, and keeps the time.
	Leads bool
	// Streams asks for Count messages from the end that leads, in place of Count round trips.
	Streams bool
	Count   int64
}

// Unanswered reports whether each transfer is timed up to its arrival, and gets no answer.
// That is so for a get, and for a put into memory that the other end's CPU cannot watch.
func (l Loop) Unanswered() bool {
	return l.Op == GetLoop || (l.Op == PutLoop && !l.Receive.Memory.OnHost())
}

// Timing holds the measurements of the end that leads.
type Timing struct {
	Elapsed time.Duration
	// RoundTrips has the time of each round trip, unless the loop streams.
	RoundTrips []time.Duration
}

// Run runs the loop on the worker's thread, which spins meanwhile. If ctx ends first, Run fails
// with the error of ctx. After any failure the buffers may be in use until the worker is closed.
func (e *Endpoint) Run(ctx context.Context, l Loop) (Timing, error) {
	var roundTrips []time.Duration
	if l.Leads && !l.Streams {
		// Writing the list now keeps page faults out of the loop.
		roundTrips = make([]time.Duration, l.Count)
		clear(roundTrips)
	}

	// The C loop polls this flag.
	stop := new(int32)
	stopWatching := context.AfterFunc(ctx, func() { atomic.StoreInt32(stop, 1) })
	defer stopWatching()

	var elapsed C.int64_t
	err := e.worker.Do(func() error {
		if err := e.usable(); err != nil {
			return err
		}
		loop := l.native()
		times := (*C.int64_t)(unsafe.SliceData(roundTrips))
		return check(C.ux_run_loop(e.worker.c, e.c, &loop, (*C.int32_t)(stop), times, &elapsed))
	})
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return Timing{Elapsed: time.Duration(elapsed), RoundTrips: roundTrips}, err
}

// native gives the loop as C takes it. It reads the key's handle, so it runs on the thread.
func (l Loop) native() C.ux_loop {
	loop := C.ux_loop{
		op:          C.ux_loop_op(l.Op),
		send:        C.uintptr_t(l.Send.Address),
		receive:     C.uintptr_t(l.Receive.Address),
		size:        C.size_t(l.Send.Size),
		send_tag:    C.uint64_t(l.SendTag),
		receive_tag: C.uint64_t(l.ReceiveTag),
		remote:      C.uint64_t(l.Remote),
		leads:       C.bool(l.Leads),
		streams:     C.bool(l.Streams),
		unanswered:  C.bool(l.Unanswered()),
		count:       C.int64_t(l.Count),
	}
	// A key has no handle once its endpoint has started to close.
	if l.Key != nil && l.Key.handles != nil {
		loop.key = l.Key.handles[0]
	}
	return loop
}
