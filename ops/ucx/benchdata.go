package ucx

import (
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// This file holds a bench's buffers: how they are made, filled, checked and released.

// setUp gives each end its buffers, the leading end's seed, and the other end's key.
func (b *bench) setUp() error {
	// The seed must stay positive as it grows, or it could be taken for [withdrawn].
	ownSeed := int64(b.call.Seed() >> 2)
	seed, err := b.agree(ownSeed, b.allocate())
	if err != nil {
		return err
	}
	b.seed = seed
	_, err = b.agree(0, b.swapKeys())
	return err
}

// allocate gives each end its two buffers.
func (b *bench) allocate() error {
	store, err := memory.StoreOf(b.call, b.Memory)
	if err != nil {
		return err
	}
	b.store = store
	for _, end := range b.ends {
		if err := end.manager.prepare(b.call, b.Memory); err != nil {
			return err
		}
		// The other end gets from the send buffer, and puts into the receive buffer.
		end.send, err = b.newBuffer(end, b.Op == native.GetLoop)
		if err != nil {
			return err
		}
		end.receive, err = b.newBuffer(end, b.Op == native.PutLoop)
		if err != nil {
			return err
		}
	}
	return nil
}

// newBuffer gives registered memory. With offered, its key becomes the end's offer.
func (b *bench) newBuffer(end *benchEnd, offered bool) (device.Span, error) {
	span, err := b.reserve()
	if err != nil {
		return device.Span{}, err
	}
	mapping, err := end.manager.library.Map(span)
	if err != nil {
		return device.Span{}, failure(err, "register %d bytes of %s memory", b.Size, b.Memory)
	}
	b.releases = append(b.releases, mapping.Unmap)
	if offered {
		if err := end.offerKey(mapping); err != nil {
			return device.Span{}, err
		}
	}
	// Once they are written, the pages count against the next allocation.
	return mapping.Span, b.store.Fill(mapping.Span, device.Pattern{})
}

// reserve gives the span to register. For host memory it has the address 0, which has UCX
// allocate it as ucx_perftest does: a peer on the same machine can map such memory.
func (b *bench) reserve() (device.Span, error) {
	if b.Memory == device.Host {
		// UCX would promise more memory than the machine has, so try the size first.
		span, err := host.Alloc(b.Size)
		if err != nil {
			return device.Span{}, err
		}
		host.Free(span)
		span.Address = 0
		return span, nil
	}
	span, err := b.store.Alloc(b.Memory, b.Size)
	if err != nil {
		return device.Span{}, err
	}
	b.releases = append(b.releases, func() error { return b.store.Free(span) })
	return span, nil
}

// release runs all the bench's releases, newest first, and gives the first error.
func (b *bench) release() error {
	var first error
	for _, release := range slices.Backward(b.releases) {
		err := release()
		if first == nil {
			first = err
		}
	}
	return first
}

// pattern is the data that the leading end, or else the other, sends in this batch.
func (b *bench) pattern(leads bool) device.Pattern {
	if leads {
		return device.Pattern{Kind: device.Seeded, Value: uint64(b.seed)}
	}
	return device.Pattern{Kind: device.Seeded, Value: uint64(b.seed + 1)}
}

func (b *bench) fillSendBuffers() error {
	for _, end := range b.ends {
		if err := b.store.Fill(end.send, b.pattern(end.leads)); err != nil {
			return err
		}
	}
	return nil
}

// checkReceiveBuffers checks that each end to which data comes has got the other end's pattern.
func (b *bench) checkReceiveBuffers(streams bool) error {
	for _, end := range b.ends {
		if !b.receives(end, streams) {
			continue
		}
		diff, err := b.store.DiffPattern(end.receive, b.pattern(!end.leads), 1)
		if err != nil {
			return err
		}
		if diff.Count > 0 {
			return ops.Errorf(ops.Mismatch, "%d of the %d bytes received on %v are wrong, the first at offset %d",
				diff.Count, b.Size, end.conn, diff.First[0])
		}
	}
	return nil
}

// receives reports whether data comes to an end.
func (b *bench) receives(end *benchEnd, streams bool) bool {
	if b.Op == native.GetLoop {
		return end.leads
	}
	answered := !streams && !b.loop(end).Unanswered()
	return !end.leads || answered
}
