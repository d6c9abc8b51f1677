//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"time"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
)

const (
	// leadCycles, about 100 µs, is ample for the host to queue two events and a launch or two.
	leadCycles = 200_000
	// shortLeadCycles is for a step whose own time counts too.
	shortLeadCycles = 20_000
)

type timer struct {
	begin, end cu.Event
	// sweep is zeros, several times the size of L2.
	sweep device.Span
}

// time gives how long the GPU takes over what queue puts on the stream. Whatever is slow
// on the host must be done before.
func (g *gpu) time(start device.Start, queue func() error) (time.Duration, error) {
	if err := g.leadIn(start, leadCycles); err != nil {
		return 0, err
	}
	return g.betweenEvents(queue)
}

// leadIn queues what keeps the GPU busy, and for a cold start empties L2, while the host queues the timed work.
func (g *gpu) leadIn(start device.Start, cycles C.uint64_t) error {
	if err := g.prepareTimer(start); err != nil {
		return err
	}
	lead := C.LeadInParams{cycles: cycles}
	if start == device.Cold {
		lead.address, lead.size = C.uint64_t(g.timer.sweep.Address), C.uint64_t(g.timer.sweep.Size)
	}
	return run(g, kernel{"timer", "lead_in"}, g.blocksFor(int64(lead.size)/16), lead)
}

func (g *gpu) betweenEvents(queue func() error) (time.Duration, error) {
	t := &g.timer
	for _, step := range []func() error{
		func() error { return t.begin.Record(g.stream) },
		queue,
		func() error { return t.end.Record(g.stream) },
		t.end.Synchronize,
	} {
		if err := step(); err != nil {
			return 0, err
		}
	}
	milliseconds, err := t.begin.Elapsed(t.end)
	return time.Duration(milliseconds * float64(time.Millisecond)), err
}

func (g *gpu) prepareTimer(start device.Start) (err error) {
	t := &g.timer
	for _, event := range []*cu.Event{&t.begin, &t.end} {
		if *event == (cu.Event{}) {
			if *event, err = cu.MakeEvent(cu.DefaultEvent); err != nil {
				return err
			}
		}
	}
	if start == device.Warm || t.sweep.Address != 0 {
		return nil
	}
	l2, err := g.device.Attribute(cu.L2CacheSize)
	if err != nil {
		return err
	}
	t.sweep, err = g.allocZeros(4 * int64(l2))
	return err
}

func (g *gpu) allocZeros(size int64) (device.Span, error) {
	s, err := g.Alloc(device.Global, size)
	if err != nil {
		return device.Span{}, err
	}
	return s, cu.MemsetD8Async(pointer(s), 0, size, g.stream)
}

func (g *gpu) TimeCopy(to, from device.Span, start device.Start) (elapsed time.Duration, err error) {
	if to.Size != from.Size {
		return 0, device.Errorf(device.Invalid, "copy of %d bytes to %d", from.Size, to.Size)
	}
	err = g.do("time a copy", func() error {
		elapsed, err = g.time(start, func() error { return g.queueCopy(to, from) })
		return err
	})
	return elapsed, err
}
