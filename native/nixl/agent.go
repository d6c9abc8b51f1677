package nixl

/*
#include <stdlib.h>
#include "binding.h"
*/
import "C"

import (
	"crypto/rand"
	"errors"
	"unsafe"

	"scenariorunner/native/device"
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
	abandoned map[string]bool
	// notifications holds the notifications that NIXL has given and Notified has not, oldest first.
	notifications []Notification
}

// Memory says where the ranges of a registration lie, or those of one side of a transfer.
type Memory struct {
	// OnGPU says that they lie on a GPU, whose ordinal is GPU.
	OnGPU bool
	GPU   int
}

func (m Memory) native() C.nx_memory {
	if m.OnGPU {
		return C.nx_memory{_type: C.NX_VRAM, gpu: C.uint64_t(m.GPU)}
	}
	return C.nx_memory{_type: C.NX_DRAM}
}

// cText gives text as a C string in Go's memory, which C may use for the time of one call.
func cText(text string) *C.char {
	terminated := append([]byte(text), 0)
	return (*C.char)(unsafe.Pointer(&terminated[0]))
}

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
	a.handle = nil
	a.pending = nil
	return call(func() C.int { return C.nx_close(handle) }).orNil()
}

// Register lets transfers use the spans, with a descriptor for each. An empty span needs none.
func (a *Agent) Register(m Memory, spans []device.Span) error {
	const undo = false
	return a.register(m, spans, undo)
}

// Deregister undoes [Agent.Register].
func (a *Agent) Deregister(m Memory, spans []device.Span) error {
	const undo = true
	return a.register(m, spans, undo)
}

func (a *Agent) register(m Memory, spans []device.Span, undo bool) error {
	var ranges []C.nx_range
	for _, span := range spans {
		if span.Size > 0 {
			ranges = append(ranges, C.nx_range{address: C.uint64_t(span.Address), size: C.uint64_t(span.Size)})
		}
	}
	process.Lock()
	defer process.Unlock()
	if ranges == nil || a.handle == nil {
		return nil
	}
	return call(func() C.int {
		return C.nx_register(a.handle, m.native(), &ranges[0], C.size_t(len(ranges)), C.bool(undo))
	}).orNil()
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

// Load adds a peer's metadata to the metadata that the agent has of that peer.
func (a *Agent) Load(metadata []byte) error {
	process.Lock()
	defer process.Unlock()
	return call(func() C.int {
		return C.nx_load(a.handle, unsafe.Pointer(&metadata[0]), C.size_t(len(metadata)))
	}).orNil()
}

// The causes for which [Agent.Forget] keeps a peer's metadata.
var (
	ErrPending   = errors.New("a request to the peer is pending")
	ErrAbandoned = errors.New("a request to the peer was released while it was pending")
)

// Forget drops a peer's metadata and the connection to the peer, unless NIXL has done so.
// They must stay while a transfer may be using them: the error is then [ErrPending] or [ErrAbandoned].
func (a *Agent) Forget(peer string) error {
	process.Lock()
	defer process.Unlock()
	if !a.knows(peer) {
		return nil
	}
	for _, t := range a.pending {
		if t.spec.Peer == peer && !t.poll() {
			return ErrPending
		}
	}
	if a.abandoned[peer] {
		return ErrAbandoned
	}
	// An agent loads no metadata of its own, and a poll that has found the peer lost may have dropped the peer's.
	if peer == a.Name || !a.knows(peer) {
		return nil
	}
	return call(func() C.int { return C.nx_forget(a.handle, cText(peer)) }).orNil()
}

// knows reports whether NIXL has the peer's metadata.
func (a *Agent) knows(peer string) bool {
	if peer == a.Name {
		return true
	}
	err := call(func() C.int { return C.nx_knows(a.handle, cText(peer)) })
	return err == nil
}

// callOn is [call] for a function that concerns a peer, and so may find the peer lost.
func (a *Agent) callOn(peer string, f func() C.int) *Error {
	err := call(f)
	if err != nil {
		err.notePeer(a.knows(peer))
	}
	return err
}
