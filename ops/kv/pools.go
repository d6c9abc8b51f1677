package kv

import (
	"fmt"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// pools are a primary and a secondary pool: a cache's, or a copy of them.
type pools [2]*ops.Buffer

func allocPools(c ops.Call, a *arena, l *layout) (pools, error) {
	var p pools
	for i, blocks := range l.poolBlocks {
		pool, err := a.allocIn(c, l.memories[i], poolNames[i], l.dtype, l.poolShape(blocks)...)
		if err != nil {
			return pools{}, err
		}
		p[i] = pool
	}
	return p, nil
}

func (p pools) size() int64 { return p[primary].Span.Size + p[secondary].Span.Size }

// address gives the address of a token's row. The entry names the token's block.
func (p pools) address(l *layout, e entry, head, token int64) uint64 {
	return p[e.pool()].Span.Address + uint64(l.rowOffset(e, head, token))
}

// snapshot copies the pools into new memory.
func (p pools) snapshot(c ops.Call, d device.Device, a *arena, l *layout) (pools, error) {
	copied, err := allocPools(c, a, l)
	if err != nil {
		return pools{}, err
	}
	return copied, copied.copyFrom(d, p)
}

func (p pools) copyFrom(d device.Device, from pools) error {
	for i := range p {
		if err := copyPool(d, p[i].Span, from[i].Span); err != nil {
			return err
		}
	}
	return nil
}

// copyPool copies a pool. Of a large emulated pool, it skips the stretches that are equal already:
// pages that nothing has written cost no memory there, and a plain copy would write them all.
func copyPool(d device.Device, to, from device.Span) error {
	const (
		largePool   = 1 << 30
		stretchSize = 4 << 20
	)
	if !d.Emulated() || to.Size < largePool {
		return d.Copy(to, from)
	}
	for at := int64(0); at < to.Size; at += stretchSize {
		size := min(stretchSize, to.Size-at)
		target, source := to.Slice(at, size), from.Slice(at, size)
		diff, err := d.Diff(target, source, 1)
		if err != nil {
			return err
		}
		if diff.Count == 0 {
			continue
		}
		if err := d.Copy(target, source); err != nil {
			return err
		}
	}
	return nil
}

// find takes an offset in both pools laid end to end. It gives the pool, and the offset within that pool.
func (p pools) find(offset int64) (pool int, within int64) {
	if primarySize := p[primary].Span.Size; offset >= primarySize {
		return secondary, offset - primarySize
	}
	return primary, offset
}

// contents lays the pools out whole, one after the other. The table serves only to name places.
func (p pools) contents(t table) ops.Contents {
	return ops.Contents{
		DType: t.dtype,
		Size:  p.size(),
		Layout: fmt.Sprintf("%d primary and %d secondary blocks of %d heads × %d tokens × %d %s",
			t.poolBlocks[primary], t.poolBlocks[secondary], t.heads.Count, t.tokensPerBlock, t.headSize, t.dtype),
		Window: func(offset, limit int64) (device.Span, error) {
			pool, within := p.find(offset)
			return p[pool].Span.Slice(within, min(limit, p[pool].Span.Size-within)), nil
		},
		Place: func(offset int64) string { return t.poolPlace(p.find(offset)) },
	}
}
