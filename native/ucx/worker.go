package ucx

// #include "remote.h"
import "C"

import (
	"context"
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
	// Manual leaves out progress in the background. The worker then makes one turn of progress
	// before each call, and more while a call waits or [Worker.Drive] asks for them.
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
	turn sync.Mutex
	// jobs takes a function to the thread, which answers on finished.
	jobs     chan func()
	finished chan struct{}
	// wake is the eventfd that ends the thread's nap.
	wake int
	// gone is closed when the worker is destroyed.
	gone chan struct{}
	// drivers counts the callers that want a manual worker to make progress.
	drivers atomic.Int32

	// The fields below belong to the thread. c is nil once the worker is destroyed.
	c         *C.ux_worker
	requests  map[*C.ux_op]*Request
	endpoints map[*Endpoint]struct{}
	keys      map[*Key]struct{}
	mailboxes map[uint16]mailbox
	watches   []*watch
	wakeUps   wakeUps
	// spinUntil keeps the thread from sleeping until then, while a request is pending.
	spinUntil time.Time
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
		options:   options,
		jobs:      make(chan func(), 1),
		finished:  make(chan struct{}),
		wake:      wake,
		gone:      make(chan struct{}),
		requests:  map[*C.ux_op]*Request{},
		endpoints: map[*Endpoint]struct{}{},
		keys:      map[*Key]struct{}{},
		mailboxes: map[uint16]mailbox{},
		wakeUps:   wakeUps{lasting: wakeUpsLast(c.info.Transports)},
	}

	// UCX wants every call on a worker to come from the thread that made it.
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

// create makes UCX's worker. It runs on the thread.
func (w *Worker) create(c *Context) error {
	w.c = calloc[C.ux_worker](0)
	w.c.error_callback = C.bool(!w.options.NoErrorCallback)
	w.c.foreign = C.bool(w.options.Foreign)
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

// Address gives the bytes with which a peer can [Worker.Connect] to this worker.
func (w *Worker) Address() []byte { return w.address }

// Close gives the endpoints until ctx ends to close in order, and then destroys
// the worker. When it returns, every request has ended.
func (w *Worker) Close(ctx context.Context) {
	w.run(func() { w.closeEndpoints(ctx) })
	_ = w.await(ctx, func() bool { return !w.anyClosing() }) // Endpoints that are late end with the worker.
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

// closeEndpoints cancels the receives, and starts to close every endpoint. It runs on the thread.
func (w *Worker) closeEndpoints(ctx context.Context) {
	for op := range w.requests {
		w.cancel(op)
	}
	w.collect()
	// Only force ends a transfer in progress, and 1.13 aborts if it finds a transfer later.
	force := ctx.Err() != nil || w.transferring()
	for e := range w.endpoints {
		e.close(force)
	}
}

// anyClosing reports whether UCX is still closing an endpoint. It runs on the thread.
func (w *Worker) anyClosing() bool {
	for e := range w.endpoints {
		if e.closing != nil {
			return true
		}
	}
	return false
}

// transferring reports whether any request is pending, other than the closing of an endpoint.
func (w *Worker) transferring() bool {
	for _, r := range w.requests {
		if !r.closes {
			return true
		}
	}
	return false
}

// destroy ends UCX's worker, and with it every request, key and endpoint. It runs on the thread.
func (w *Worker) destroy() {
	// Give UCX back all that is ours. 1.13 aborts if it has to drop a request that we still hold.
	w.collect()
	for op := range w.requests {
		C.ux_request_free(op)
	}
	for k := range w.keys {
		k.destroy()
	}
	w.dropActive()
	C.ux_worker_destroy(w.c)

	// Only now has UCX let go of the requests' buffers. Ending a request changes the map.
	for _, r := range slices.Collect(maps.Values(w.requests)) {
		r.end(Canceled)
	}
	for e := range w.endpoints {
		e.forget()
	}
	C.free(unsafe.Pointer(w.c))
	w.c = nil
}
