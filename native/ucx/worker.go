package ucx

// #include "remote.h"
import "C"

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Options say how a worker makes progress, and how its endpoints deal with failure.
type Options struct {
	// PeerErrors asks UCX to handle the failure of a peer.
	PeerErrors bool
	// NoErrorCallback leaves UCX to do what it does to a program without one. [Endpoint.Failure] then stays nil.
	NoErrorCallback bool
	// Manual leaves out progress in the background. There is a turn of it before
	// each call, and more while a call waits or [Worker.Drive] asks for it.
	Manual bool
	// Foreign has the listener take any client of UCX, in either error mode unless
	// PeerErrors is set, and has [Worker.Dial] show nothing but what UCX itself does.
	Foreign bool
}

// Worker is a UCP worker and the OS thread that makes progress on it. Once it
// is closed, its methods fail with [Canceled].
type Worker struct {
	options Options
	address []byte

	// turn admits one job at a time, and guards the closing of wake.
	turn     sync.Mutex
	jobs     chan func()
	finished chan struct{}
	wake     int
	gone     chan struct{}
	// drivers counts those who want progress of a manual worker.
	drivers atomic.Int32

	// The rest belongs to the thread. c is nil once the worker is destroyed.
	c         *C.ux_worker
	requests  map[*C.ux_op]*Request
	endpoints map[*Endpoint]struct{}
	keys      map[*Key]struct{}
	mailboxes map[uint16]mailbox
	watches   []*watch
	wakeUps   wakeUps
	// spinUntil is when the thread may sleep again though a request is pending.
	spinUntil time.Time
}

// watch is a condition that the thread tests after each turn.
type watch struct {
	test func() bool
	met  chan struct{}
}

// NewWorker starts a worker.
func (c *Context) NewWorker(options Options) (*Worker, error) {
	if shortage := c.SharedMemoryShortage(2); shortage != "" {
		Warnf("%s", shortage)
	}
	wake, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("create a worker's eventfd: %w", err)
	}
	w := &Worker{
		options: options, wake: wake, wakeUps: wakeUps{lasting: wakeUpsLast(c.info.Transports)},
		jobs: make(chan func(), 1), finished: make(chan struct{}), gone: make(chan struct{}),
		requests: map[*C.ux_op]*Request{}, endpoints: map[*Endpoint]struct{}{},
		keys: map[*Key]struct{}{}, mailboxes: map[uint16]mailbox{},
	}
	created := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := w.create(c)
		created <- err
		if err == nil {
			w.serve()
		}
	}()
	if err := <-created; err != nil {
		_ = unix.Close(wake)
		return nil, fmt.Errorf("create a UCP worker: %w", err)
	}
	return w, nil
}

func (w *Worker) create(c *Context) error {
	w.c = calloc[C.ux_worker](0)
	w.c.error_callback, w.c.foreign = C.bool(!w.options.NoErrorCallback), C.bool(w.options.Foreign)
	if err := check(C.ux_worker_create(w.c, c.handle, C.bool(w.options.PeerErrors))); err != nil {
		C.free(unsafe.Pointer(w.c))
		return err
	}
	var address unsafe.Pointer
	var length C.size_t
	if err := check(C.ux_worker_address(w.c, &address, &length)); err != nil {
		w.destroy()
		return err
	}
	w.address = C.GoBytes(address, C.int(length))
	C.free(address)
	if c.Has(ActiveMessages) {
		if err := check(C.ux_active_listen(w.c)); err != nil {
			w.destroy()
			return err
		}
	}
	return nil
}

// calloc gives a zeroed T in C memory, followed by extra bytes.
func calloc[T any](extra int) *T {
	var zero T
	size := int(unsafe.Sizeof(zero)) + extra
	memory := C.malloc(C.size_t(size))
	clear(unsafe.Slice((*byte)(memory), size))
	return (*T)(memory)
}

func (w *Worker) serve() {
	for nap := shortestNap; ; {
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
		if busy || len(w.requests) > 0 && time.Now().Before(w.spinUntil) || w.nap(nap) {
			nap = shortestNap
		} else {
			nap = min(2*nap, longestNap)
		}
	}
}

// collect ends the requests that UCX has ended, and the watches that are met.
func (w *Worker) collect() {
	w.sortActive()
	for w.c.ended != nil {
		op := w.c.ended
		w.c.ended = op.next
		C.ux_request_free(op)
		w.requests[op].end(check(op.status))
	}
	w.watches = slices.DeleteFunc(w.watches, func(v *watch) bool {
		met := v.test()
		if met {
			close(v.met)
		}
		return met
	})
}

// Do runs job on the worker's thread, after a turn of progress, and waits for
// it. The job must not call the worker's methods.
func (w *Worker) Do(job func() error) error {
	w.turn.Lock()
	defer w.turn.Unlock()
	select {
	case <-w.gone:
		return Canceled
	default:
	}
	var err error
	w.jobs <- func() { err = job() }
	// Only a full counter fails, and that wakes the thread as well.
	_, _ = unix.Write(w.wake, binary.NativeEndian.AppendUint64(nil, 1))
	<-w.finished
	return err
}

// run is Do for a job that cannot fail, and has no point once the worker is closed.
func (w *Worker) run(job func()) {
	_ = w.Do(func() error { job(); return nil })
}

// Drive has a manual worker make progress until stop is called. None follows after that.
func (w *Worker) Drive() (stop func()) {
	if !w.options.Manual {
		return func() {}
	}
	w.drivers.Add(1)
	w.run(func() {})
	return func() { w.run(func() { w.drivers.Add(-1) }) }
}

// mostTurns bounds [Worker.Progress] under a stream that never ends.
const mostTurns = 1 << 10

// Progress works until UCX has nothing to do.
func (w *Worker) Progress() {
	w.run(func() {
		for turn := 0; turn < mostTurns && bool(C.ux_progress(w.c)); turn++ {
			w.collect()
		}
	})
}

// await returns nil once test, which runs on the thread at least once, has been true.
func (w *Worker) await(ctx context.Context, test func() bool) error {
	defer w.Drive()()
	return w.watch(ctx, test)
}

// watch is await, but asks for no progress.
func (w *Worker) watch(ctx context.Context, test func() bool) error {
	v := &watch{test: test, met: make(chan struct{})}
	w.run(func() { w.watches = append(w.watches, v) })
	err := error(Canceled)
	select {
	case <-v.met:
	case <-w.gone:
	case <-ctx.Done():
		err = ctx.Err()
		w.run(func() { w.watches = slices.DeleteFunc(w.watches, func(other *watch) bool { return other == v }) })
	}
	select {
	case <-v.met:
		return nil
	default:
		return err
	}
}

// Address is what a peer needs to [Worker.Connect] to this worker.
func (w *Worker) Address() []byte { return w.address }

// Close gives the endpoints until ctx ends to close in order, and then destroys
// the worker. When it returns, every request has ended.
func (w *Worker) Close(ctx context.Context) {
	w.run(func() {
		for op := range w.requests {
			w.cancel(op)
		}
		w.collect()
		// Only force ends a transfer in progress, and 1.13 aborts if it finds one later.
		force := ctx.Err() != nil || w.transferring()
		for e := range w.endpoints {
			e.close(force)
		}
	})
	_ = w.await(ctx, func() bool {
		for e := range w.endpoints {
			if e.closing != nil {
				return false
			}
		}
		return true
	})
	w.run(func() {
		w.destroy()
		close(w.gone)
	})
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.wake >= 0 {
		_ = unix.Close(w.wake)
		w.wake = -1
	}
}

// transferring reports whether any request is pending but the closing of an endpoint.
func (w *Worker) transferring() bool {
	for _, r := range w.requests {
		if !r.closes {
			return true
		}
	}
	return false
}

func (w *Worker) destroy() {
	w.collect()
	// 1.13 aborts if it has to drop a request that we still hold.
	for op := range w.requests {
		C.ux_request_free(op)
	}
	for k := range w.keys {
		k.destroy()
	}
	w.dropActive()
	C.ux_worker_destroy(w.c)
	for _, r := range slices.Collect(maps.Values(w.requests)) {
		r.end(Canceled)
	}
	for e := range w.endpoints {
		e.forget()
	}
	C.free(unsafe.Pointer(w.c))
	w.c = nil
}
