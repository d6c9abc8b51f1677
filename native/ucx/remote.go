package ucx

// #include "remote.h"
import "C"

import (
	"time"
	"unsafe"

	"scenariorunner/native/device"
)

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

// Pack gives the key by which a peer reaches the memory.
func (m *Mapping) Pack() ([]byte, error) {
	var key unsafe.Pointer
	var length C.size_t
	if err := check(C.ux_pack(m.context.handle, m.handle, &key, &length)); err != nil {
		return nil, err
	}
	defer C.free(key)
	return C.GoBytes(key, C.int(length)), nil
}

// Key is a peer's key, unpacked for one endpoint. UCX's own goes once the key is
// dropped or the endpoint is closing, as soon as no transfer needs it.
type Key struct {
	endpoint *Endpoint

	// These belong to the worker's thread.
	handle    unsafe.Pointer
	transfers int
	dropped   bool
}

// Unpack takes up a key. UCX checks nothing in those bytes, so they must be
// exactly what [Mapping.Pack] gave in the process at the other end.
func (e *Endpoint) Unpack(packed []byte) (*Key, error) {
	k := &Key{endpoint: e}
	return k, e.worker.Do(func() error {
		if err := e.usable(); err != nil {
			return err
		}
		var handle unsafe.Pointer
		if err := check(C.ux_unpack(e.c, unsafe.Pointer(unsafe.SliceData(packed)), &handle)); err != nil {
			return err
		}
		k.handle, e.worker.keys[k] = handle, struct{}{}
		return nil
	})
}

// Drop gives the key up. It may be called again.
func (k *Key) Drop() { k.endpoint.worker.run(k.drop) }

func (k *Key) drop() {
	if k.dropped = true; k.transfers == 0 {
		k.destroy()
	}
}

func (k *Key) destroy() {
	if k.handle != nil {
		C.ux_key_destroy(k.handle)
		k.handle = nil
		delete(k.endpoint.worker.keys, k)
	}
}

// Piece is a run of bytes, by its address on each side.
type Piece struct {
	Local, Remote uint64
	Size          int64
}

// gpuSpin is how long a worker spins for a transfer from or to a GPU, as CUDA does for its own work.
// The wake-up at its end would come through the driver's callback thread, which is slow.
const gpuSpin = 5 * time.Millisecond

// Transfer posts a put, or a get, for each piece. UCX checks no bounds. The end
// of a put frees its local bytes; only [Endpoint.Flush] says that they have arrived.
func (k *Key) Transfer(pieces []Piece, gets, onGPU bool) *Request {
	e := k.endpoint
	return e.worker.post(e, Data{}, func(op *C.ux_op, _ C.uintptr_t, _ C.size_t) {
		op.pieces, op.piece_count = calloc[C.ux_piece](len(pieces)*C.sizeof_ux_piece), C.size_t(len(pieces))
		slots := unsafe.Slice(op.pieces, len(pieces))
		for i, p := range pieces {
			slots[i].local, slots[i].remote, slots[i].size = C.uintptr_t(p.Local), C.uint64_t(p.Remote), C.size_t(p.Size)
		}
		if k.transfers++; onGPU {
			e.worker.spinUntil = time.Now().Add(gpuSpin)
		}
		e.worker.requests[op].ended = func() {
			if k.transfers--; k.dropped {
				k.drop()
			}
		}
		C.ux_transfer(op, e.c, k.handle, C.bool(gets))
	})
}

// Fence orders the puts and gets that were posted before it ahead of those after it, on each endpoint.
// UCX may do that by a flush, which holds the worker until its peers have answered.
func (w *Worker) Fence() error {
	return w.Do(func() error { return check(C.ux_fence(w.c)) })
}
