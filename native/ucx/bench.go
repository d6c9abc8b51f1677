package ucx

// #include "bench.h"
import "C"

import (
	"context"
	"time"
	"unsafe"

	"scenariorunner/native/device"
)

// Loop is one end's share of a timed exchange. The two ends differ in Leads, and swap the tags.
type Loop struct {
	// Send and Receive are of one size.
	Send, Receive       device.Span
	SendTag, ReceiveTag uint64
	// Leads marks the end that sends first, and keeps the time.
	Leads bool
	// Streams asks for Count messages from the end that leads, in place of Count round trips.
	Streams bool
	Count   int64
}

// Timing is what the end that leads has measured.
type Timing struct {
	Elapsed time.Duration
	// RoundTrips has the time of each, unless the loop streams.
	RoundTrips []time.Duration
}

// Run runs the loop on the worker's thread, which spins meanwhile. At the
// deadline it fails with [context.DeadlineExceeded]. After any failure the
// buffers may be in use until the worker is closed.
func (e *Endpoint) Run(l Loop, deadline time.Time) (Timing, error) {
	var t Timing
	if l.Leads && !l.Streams {
		// Writing it now keeps page faults out of the loop.
		t.RoundTrips = make([]time.Duration, l.Count)
		clear(t.RoundTrips)
	}
	loop := C.ux_loop{
		send: C.uintptr_t(l.Send.Address), receive: C.uintptr_t(l.Receive.Address), size: C.size_t(l.Send.Size),
		send_tag: C.uint64_t(l.SendTag), receive_tag: C.uint64_t(l.ReceiveTag),
		leads: C.bool(l.Leads), streams: C.bool(l.Streams),
		count: C.int64_t(l.Count), timeout_ns: C.int64_t(min(time.Until(deadline), 1<<62)),
	}
	var elapsed C.int64_t
	err := e.worker.Do(func() error {
		if err := e.usable(); err != nil {
			return err
		}
		return check(C.ux_run_loop(e.worker.c, e.c, &loop, (*C.int64_t)(unsafe.SliceData(t.RoundTrips)), &elapsed))
	})
	if err != nil && time.Now().After(deadline) {
		err = context.DeadlineExceeded
	}
	t.Elapsed = time.Duration(elapsed)
	return t, err
}

// Mapping is memory that is registered with UCX.
type Mapping struct {
	Span    device.Span
	context *Context
	handle  unsafe.Pointer
}

// Map registers the span. For an address of 0 UCX allocates host memory of that
// size, where it suits its transports best.
func (c *Context) Map(s device.Span) (*Mapping, error) {
	address := C.uintptr_t(s.Address)
	var handle unsafe.Pointer
	if err := check(C.ux_map(c.handle, &address, C.size_t(max(s.Size, 1)), &handle)); err != nil {
		return nil, err
	}
	s.Address = uint64(address)
	return &Mapping{Span: s, context: c, handle: handle}, nil
}

// Unmap ends the registration, and frees what UCX allocated.
func (m *Mapping) Unmap() error { return check(C.ux_unmap(m.context.handle, m.handle)) }
