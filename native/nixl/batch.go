package nixl

// #include "binding.h"
import "C"

import (
	"sync"
	"unsafe"
)

// maxDescriptors bounds the pieces of one request. NIXL posts them all at once, and holds
// about a KiB for each. A transfer of more pieces is several requests, one after the other.
const maxDescriptors = 100_000

// batch holds the pieces of one request, and their descriptor lists while those are prepared.
type batch struct {
	pieces []Piece
	lists  C.nx_lists
}

// newBatch takes as many of the remaining pieces as one request can hold.
func newBatch(nextPiece func() Piece, remaining int) *batch {
	pieces := make([]Piece, min(remaining, maxDescriptors))
	for i := range pieces {
		pieces[i] = nextPiece()
	}
	return &batch{pieces: pieces}
}

func (b *batch) first() *C.nx_piece { return (*C.nx_piece)(unsafe.Pointer(&b.pieces[0])) }
func (b *batch) count() C.size_t    { return C.size_t(len(b.pieces)) }
func (b *batch) isPrepared() bool   { return b.lists.local != nil }

// prepare has NIXL look up the registration of each piece, on both sides.
func (b *batch) prepare(a *Agent, spec TransferSpec) *Error {
	var lists C.nx_lists
	err := a.callOn(spec.Peer, func() C.int {
		return C.nx_prepare_lists(a.handle, cText(spec.Peer), spec.Local.native(), spec.Remote.native(),
			b.first(), b.count(), &lists)
	})
	b.lists = lists
	return err
}

// release undoes [batch.prepare].
func (b *batch) release(a *Agent) {
	C.nx_release_lists(a.handle, b.lists)
	b.lists = C.nx_lists{}
}

// ascendingIndices gives 0, 1, 2 and so on. A request selects all of its prepared descriptors by these.
var ascendingIndices = sync.OnceValue(func() []C.int {
	indices := make([]C.int, maxDescriptors)
	for i := range indices {
		indices[i] = C.int(i)
	}
	return indices
})

// Lists holds the prepared descriptor lists of a transfer that is posted many times.
type Lists struct {
	agent   *Agent
	batches []*batch
}

// Prepare prepares the lists of all of a transfer's requests. They point to NIXL's keys, so the caller
// must release them before it deregisters their memory, forgets the peer or closes the agent.
func (a *Agent) Prepare(spec TransferSpec) (*Lists, error) {
	process.Lock()
	defer process.Unlock()
	lists := &Lists{agent: a}
	nextPiece := spec.Pieces()
	for remaining := spec.Count; remaining > 0; remaining -= maxDescriptors {
		b := newBatch(nextPiece, remaining)
		if err := b.prepare(a, spec); err != nil {
			lists.release()
			return nil, err
		}
		lists.batches = append(lists.batches, b)
	}
	return lists, nil
}

// Release frees the lists. A transfer that is under way goes on, and its later requests prepare their own.
func (l *Lists) Release() {
	process.Lock()
	defer process.Unlock()
	l.release()
}

func (l *Lists) release() {
	for _, b := range l.batches {
		b.release(l.agent)
	}
}
