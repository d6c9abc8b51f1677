package ucx

// #include "remote.h"
import "C"

import (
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

// Unmap ends the registration, and frees the memory if UCX allocated it.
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

// Key is a peer's keys to one or more mappings, unpacked for one endpoint. It is dropped by [Key.Drop] or when
// the endpoint starts to close. UCX's handles are destroyed once it is dropped and no transfer needs it.
type Key struct {
	endpoint *Endpoint

	// The fields below belong to the worker's thread.
	handles   []unsafe.Pointer
	transfers int
	dropped   bool
}

// Unpack takes up the key of each mapping. UCX checks nothing in the packed bytes, so they must be
// exactly those that [Mapping.Pack] gave in the process at the other end.
func (e *Endpoint) Unpack(mappings ...[]byte) (*Key, error) {
	key := &Key{endpoint: e}
	err := e.worker.Do(func() error {
		if err := e.usable(); err != nil {
			return err
		}
		for _, packed := range mappings {
			var handle unsafe.Pointer
			if err := check(C.ux_unpack(e.c, unsafe.Pointer(unsafe.SliceData(packed)), &handle)); err != nil {
				key.destroy()
				return err
			}
			key.handles = append(key.handles, handle)
		}
		e.worker.keys[key] = struct{}{}
		return nil
	})
	return key, err
}

// Drop gives the key up. It may be called again.
func (k *Key) Drop() { k.endpoint.worker.run(k.drop) }

// drop is Drop for a caller that is on the thread.
func (k *Key) drop() {
	k.dropped = true
	if k.transfers == 0 {
		k.destroy()
	}
}

// endTransfer destroys a key that was dropped, when its last transfer ends.
func (k *Key) endTransfer() {
	k.transfers--
	if k.dropped && k.transfers == 0 {
		k.destroy()
	}
}

func (k *Key) destroy() {
	for _, handle := range k.handles {
		C.ux_key_destroy(handle)
	}
	k.handles = nil
	delete(k.endpoint.worker.keys, k)
}
