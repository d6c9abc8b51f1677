package kv

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// This file holds the pools that lie in the buffers of the argument over.

// checkOverCount refuses a number of buffers that does not suit the pools.
func (l *layout) checkOverCount(buffers int) error {
	switch {
	case !l.oneTable() && l.poolBlocks[secondary] > 0:
		return ops.Mistakef("over", "a cache that lies over a buffer has no secondary pool")
	case buffers != l.listedPools():
		return ops.Mistakef("over", "over needs a buffer for each of the cache's allocations: that is %d, not %d",
			l.listedPools(), buffers)
	}
	return nil
}

// listedPools counts the pools that the result lists, which leaves out a secondary pool with no blocks.
func (l *layout) listedPools() int {
	if !l.oneTable() && l.poolBlocks[secondary] == 0 {
		return 1
	}
	return len(l.poolSizes)
}

// checkOver refuses a buffer that a pool cannot lie in.
func (l *layout) checkOver(pool int, buffer device.Span) error {
	if buffer.Memory == device.Host {
		return ops.Errorf(ops.Invalid,
			"a kernel cannot reach host memory (allocate the buffer of over with memory: device or pinned)")
	}
	if buffer.Size < l.sizeToLastRow(pool) {
		return ops.Errorf(ops.Invalid, "the buffer of over is too small: it has %d bytes, and the cache's %s needs %d",
			buffer.Size, l.poolName(pool), l.sizeToLastRow(pool))
	}
	return nil
}

// borrowPools gives the pools as views of the scenario's buffers.
func borrowPools(l *layout, over []ops.Ref[*ops.Buffer]) (pools, error) {
	if err := l.checkOverCount(len(over)); err != nil {
		return nil, err
	}
	p := make(pools, len(l.poolSizes))
	for i := range p {
		// An empty secondary pool has no buffer of its own.
		buffer := over[min(i, len(over)-1)].Get()
		if err := l.checkOver(i, buffer.Span); err != nil {
			return nil, err
		}
		span := buffer.Span.Slice(0, min(l.poolSizes[i], buffer.Span.Size))
		dtype, shape := l.poolTensor(i, span.Size)
		p[i] = &ops.Buffer{Span: span, DType: dtype, Shape: shape, Guards: buffer.Guards}
	}
	if memory.AnyOverlap(p.spans()) {
		return nil, ops.Errorf(ops.Invalid,
			"two of the buffers of over share bytes that the cache's pools would lie in")
	}
	return p, nil
}
