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
	// shortLeadCycles is for a step whose wall time counts too.
	shortLeadCycles = 30_000
)

// timer holds the events around timed work.
type timer struct {
	begin, end cu.Event
	// sweep holds zeros, several times the size of L2. Reading it empties L2.
	sweep device.Span
}

// measure gives the GPU's time for the work that queue puts on the stream.
// queue must be quick: the caller does anything slow on the host beforehand.
func (g *gpu) measure(start device.Start, queue func() error) (time.Duration, error) {
	if err := g.leadIn(start); err != nil {
		return 0, err
	}
	return g.betweenEvents(queue)
}

// queueNothing is the timed work of an operation that has no rows to move.
func queueNothing() error { return nil }

// leadIn queues a kernel that keeps the GPU busy while the host queues the timed work.
// For a cold start, the kernel also empties L2.
func (g *gpu) leadIn(start device.Start) error {
	if err := g.timer.makeEvents(); err != nil {
		return err
	}
	parameters := C.LeadInParams{cycles: shortLeadCycles}
	if start == device.Cold {
		parameters.cycles = leadCycles
		if err := g.allocSweep(); err != nil {
			return err
		}
		parameters.address = C.uint64_t(g.timer.sweep.Address)
		parameters.size = C.uint64_t(g.timer.sweep.Size)
	}
	blocks := g.blocksFor(int64(parameters.size) / widestVectorBytes)
	return queueKernel(g, kernelName{"timer", "lead_in"}, blocks, parameters)
}

// betweenEvents is measure for a caller that has queued the lead-in itself.
func (g *gpu) betweenEvents(queue func() error) (time.Duration, error) {
	t := &g.timer
	if err := t.begin.Record(g.stream); err != nil {
		return 0, err
	}
	if err := queue(); err != nil {
		return 0, err
	}
	if err := t.end.Record(g.stream); err != nil {
		return 0, err
	}
	if err := t.end.Synchronize(); err != nil {
		return 0, err
	}
	milliseconds, err := t.begin.Elapsed(t.end)
	return time.Duration(milliseconds * float64(time.Millisecond)), err
}

// makeEvents makes the events on first use.
func (t *timer) makeEvents() error {
	for _, event := range []*cu.Event{&t.begin, &t.end} {
		if *event != (cu.Event{}) {
			continue
		}
		made, err := cu.MakeEvent(cu.DefaultEvent)
		if err != nil {
			return err
		}
		*event = made
	}
	return nil
}

// allocSweep allocates the timer's sweep on first use.
func (g *gpu) allocSweep() error {
	if g.timer.sweep.Address != 0 {
		return nil
	}
	l2Bytes, err := g.device.Attribute(cu.L2CacheSize)
	if err != nil {
		return err
	}
	g.timer.sweep, err = g.allocZeros(4 * int64(l2Bytes))
	return err
}
