package ucx

// #include "remote.h"
import "C"

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// This file holds the loop of a worker's thread, and the ways in which other goroutines have it work for them.

// serve makes progress and runs jobs, until a job destroys the worker.
func (w *Worker) serve() {
	napLimit := shortestNap
	for {
		// A manual worker that nobody drives stands still until it has a job.
		var job func()
		if w.options.Manual && w.drivers.Load() == 0 {
			job = <-w.jobs
		}

		busy := bool(C.ux_progress(w.c))
		w.collect()

		select {
		case job = <-w.jobs:
		default:
		}
		if job != nil {
			job()
			if w.c == nil {
				w.finished <- struct{}{}
				return
			}
			w.collect()
			w.finished <- struct{}{}
			busy = true
		}

		// Sleep only when there is nothing to do, and longer each time.
		if !busy && !w.spinning() {
			if worked := w.nap(napLimit); !worked {
				napLimit = min(2*napLimit, longestNap)
				continue
			}
		}
		napLimit = shortestNap
	}
}

// spinning reports whether the thread is to stay awake for a transfer on a GPU: see [gpuSpin].
func (w *Worker) spinning() bool {
	return len(w.requests) > 0 && time.Now().Before(w.spinUntil)
}

// collect takes up the notes that UCX's callbacks have left, and then ends the watches that are met.
func (w *Worker) collect() {
	w.sortActive()
	for w.c.ended != nil {
		op := w.c.ended
		w.c.ended = op.next
		C.ux_request_free(op)
		w.requests[op].end(check(op.status))
	}
	w.watches = slices.DeleteFunc(w.watches, (*watch).endIfMet)
}

// Do runs job on the worker's thread, after a turn of progress, and waits for
// it. The job must not call the worker's exported methods.
func (w *Worker) Do(job func() error) error {
	w.turn.Lock()
	defer w.turn.Unlock()
	if isClosed(w.gone) {
		return Canceled
	}
	var err error
	w.jobs <- func() { err = job() }
	// The write fails only if the counter is full, and that wakes the thread as well.
	_, _ = unix.Write(w.wake, binary.NativeEndian.AppendUint64(nil, 1))
	<-w.finished
	return err
}

// isClosed reports whether a channel that never carries a value is closed. It does not block.
func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// run is Do for a job that cannot fail, and has no point once the worker is closed.
func (w *Worker) run(job func()) {
	_ = w.Do(func() error {
		job()
		return nil
	})
}

// takeTurn has the thread make one turn of progress, even if it was asleep or standing still.
func (w *Worker) takeTurn() { w.run(func() {}) }

// Drive has a manual worker make progress until stop is called. When stop returns, that progress is over.
func (w *Worker) Drive() (stop func()) {
	if !w.options.Manual {
		return func() {}
	}
	w.drivers.Add(1)
	w.takeTurn()
	return func() {
		w.run(func() { w.drivers.Add(-1) })
	}
}

// mostTurns bounds [Worker.Progress] under a stream that never ends.
const mostTurns = 1 << 10

// Progress works until UCX has nothing to do.
func (w *Worker) Progress() {
	w.run(func() {
		for range mostTurns {
			if !C.ux_progress(w.c) {
				return
			}
			w.collect()
		}
	})
}

// watch is a condition that the thread tests after each turn.
type watch struct {
	test func() bool
	met  chan struct{}
}

// endIfMet tests the condition, and wakes the watch's waiter if it holds.
func (v *watch) endIfMet() (met bool) {
	if !v.test() {
		return false
	}
	close(v.met)
	return true
}

// await returns nil once test has been true. test runs on the thread, and at least once.
func (w *Worker) await(ctx context.Context, test func() bool) error {
	stopDriving := w.Drive()
	defer stopDriving()
	return w.awaitPassively(ctx, test)
}

// awaitPassively is await, but does not have a manual worker make progress.
func (w *Worker) awaitPassively(ctx context.Context, test func() bool) error {
	own := &watch{test: test, met: make(chan struct{})}
	w.run(func() { w.watches = append(w.watches, own) })
	var err error
	select {
	case <-own.met:
	case <-w.gone:
		err = Canceled
	case <-ctx.Done():
		err = ctx.Err()
		w.run(func() {
			w.watches = slices.DeleteFunc(w.watches, func(other *watch) bool { return other == own })
		})
	}
	// A test may take something, such as a stream's bytes. So it counts even if it was met at the last moment.
	if isClosed(own.met) {
		return nil
	}
	return err
}
