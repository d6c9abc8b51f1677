package nixl

/*
#include <stdlib.h>
#include "binding.h"
*/
import "C"

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"unsafe"
)

// Agent is a NIXL agent on the UCX back end, with a progress thread and no metadata listener.
type Agent struct {
	// Name is unique among all agents.
	Name   string
	handle unsafe.Pointer
	// pending holds the transfers under way, oldest first. A goroutine polls them while polling is set.
	pending []*Transfer
	polling bool
	// abandoned names the peers of the transfers that were given up.
	abandoned     map[string]bool
	notifications []string
}

// Memory is a range that NIXL can register.
type Memory struct {
	Address uint64
	Size    int64
	// OnGPU says that it is the memory of the GPU with that ordinal.
	OnGPU bool
	GPU   int
}

// Overlaps reports whether two ranges of one process share a byte.
func (m Memory) Overlaps(other Memory) bool {
	return max(m.Address, other.Address) < min(m.Address+uint64(m.Size), other.Address+uint64(other.Size))
}

func (m Memory) native() C.nx_memory {
	native := C.nx_memory{address: C.uint64_t(m.Address), size: C.uint64_t(m.Size), _type: C.NX_DRAM}
	if m.OnGPU {
		native._type, native.gpu = C.NX_VRAM, C.uint64_t(m.GPU)
	}
	return native
}

// cText gives text as C takes it, for the time of a call.
func cText(text string) *C.char { return (*C.char)(unsafe.Pointer(&append([]byte(text), 0)[0])) }

// Open makes an agent. [Load] must have succeeded.
func Open() (*Agent, error) {
	process.Lock()
	defer process.Unlock()
	name := "runner-" + rand.Text()[:12]
	var handle unsafe.Pointer
	if err := call(func() C.int { return C.nx_open(cText(name), &handle) }); err != nil {
		return nil, err
	}
	return &Agent{Name: name, handle: handle, abandoned: map[string]bool{}}, nil
}

// Close cancels the transfers, and ends the agent with its registrations. After
// it, only Close and Deregister may be called, which do nothing.
func (a *Agent) Close() error {
	process.Lock()
	defer process.Unlock()
	if a.handle == nil {
		return nil
	}
	for _, t := range a.pending {
		t.cancel()
	}
	handle := a.handle
	a.handle, a.pending = nil, nil
	return call(func() C.int { return C.nx_close(handle) }).orNil()
}

// Register lets transfers use the memory. An empty range needs nothing.
func (a *Agent) Register(m Memory) error { return a.register(m, false) }

// Deregister undoes [Agent.Register].
func (a *Agent) Deregister(m Memory) error { return a.register(m, true) }

func (a *Agent) register(m Memory, undo bool) error {
	process.Lock()
	defer process.Unlock()
	if m.Size == 0 || a.handle == nil {
		return nil
	}
	return call(func() C.int { return C.nx_register(a.handle, m.native(), C.bool(undo)) }).orNil()
}

// Metadata gives the agent's address and the keys of its registrations, for another to load.
func (a *Agent) Metadata() ([]byte, error) {
	process.Lock()
	defer process.Unlock()
	var data unsafe.Pointer
	var size C.size_t
	if err := call(func() C.int { return C.nx_metadata(a.handle, &data, &size) }); err != nil {
		return nil, err
	}
	defer C.free(data)
	return C.GoBytes(data, C.int(size)), nil
}

// Load adds a peer's metadata to what the agent has of it.
func (a *Agent) Load(metadata []byte) error {
	process.Lock()
	defer process.Unlock()
	return call(func() C.int { return C.nx_load(a.handle, unsafe.Pointer(&metadata[0]), C.size_t(len(metadata))) }).orNil()
}

// Forget drops a peer's metadata and the connection to it, if NIXL has not. It reports
// whether it could, which it cannot while a transfer may be using them.
func (a *Agent) Forget(peer string) bool {
	process.Lock()
	defer process.Unlock()
	if !a.knows(peer) {
		return true
	}
	for _, t := range a.pending {
		if t.plan.Peer == peer && !t.poll() {
			return false
		}
	}
	return !a.abandoned[peer] && call(func() C.int { return C.nx_forget(a.handle, cText(peer)) }) == nil
}

func (a *Agent) knows(peer string) bool {
	return peer == a.Name || call(func() C.int { return C.nx_knows(a.handle, cText(peer)) }) == nil
}

// callOn is call for one that concerns a peer.
func (a *Agent) callOn(peer string, f func() C.int) *Error {
	err := call(f)
	if err != nil {
		err.notePeer(a.knows(peer))
	}
	return err
}

// Notify sends a notification, and does not wait for it to arrive.
func (a *Agent) Notify(peer, text string) error {
	process.Lock()
	defer process.Unlock()
	return a.notify(peer, text).orNil()
}

func (a *Agent) notify(peer, text string) *Error {
	return a.callOn(peer, func() C.int { return C.nx_notify(a.handle, cText(peer), cText(text), C.size_t(len(text))) })
}

// Notified waits for the next notification. Those of one peer come in order. The error may be that of ctx.
func (a *Agent) Notified(ctx context.Context) (text string, err error) {
	if !pollUntil(ctx, func() bool {
		if len(a.notifications) == 0 {
			err = a.collect()
		}
		if len(a.notifications) == 0 {
			return err != nil
		}
		text, a.notifications = a.notifications[0], a.notifications[1:]
		return true
	}) {
		return "", ctx.Err()
	}
	return text, err
}

func (a *Agent) collect() error {
	var data *C.char
	var size C.size_t
	err := call(func() C.int { return C.nx_notifications(a.handle, &data, &size) })
	defer C.free(unsafe.Pointer(data))
	for rest := unsafe.Slice((*byte)(unsafe.Pointer(data)), size); len(rest) > 0; {
		end := 8 + binary.NativeEndian.Uint64(rest)
		a.notifications, rest = append(a.notifications, string(rest[8:end])), rest[end:]
	}
	return err.orNil()
}
