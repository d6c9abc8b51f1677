package kv

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// pools are the allocations of a cache, or a copy of them.
// A cache that has no layout has a primary and a secondary pool.
type pools []*ops.Buffer

func allocPools(c ops.Call, a *arena, l *layout) (pools, error) {
	p := make(pools, len(l.poolSizes))
	for i, size := range l.poolSizes {
		dtype, shape := l.poolTensor(i, size)
		var err error
		if p[i], err = a.allocIn(c, l.memoryOf(i), l.poolName(i), dtype, shape...); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p pools) size() int64 {
	var total int64
	for _, pool := range p {
		total += pool.Span.Size
	}
	return total
}

func (p pools) spans() []device.Span {
	spans := make([]device.Span, len(p))
	for i, pool := range p {
		spans[i] = pool.Span
	}
	return spans
}

func (p pools) address(place device.Place) uint64 {
	return p[place.Pool()].Span.Address + uint64(place.Offset())
}

// snapshot copies the pools into new memory.
func (p pools) snapshot(c ops.Call, d device.Device, a *arena, l *layout) (pools, error) {
	copied := make(pools, len(p))
	for i, pool := range p {
		var err error
		if copied[i], err = a.allocIn(c, l.memoryOf(i), l.poolName(i), pool.DType, pool.Shape...); err != nil {
			return nil, err
		}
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

// contents lays the pools out whole, one after the other. The table serves only to name places.
func (p pools) contents(t table) ops.Contents {
	ends := make([]int64, len(p))
	var size int64
	for i, pool := range p {
		size += pool.Span.Size
		ends[i] = size
	}
	// find gives the pool that has a byte, and the byte's offset within that pool.
	find := func(offset int64) (pool int, within int64) {
		pool, _ = slices.BinarySearch(ends, offset+1)
		return pool, offset - (ends[pool] - p[pool].Span.Size)
	}
	return ops.Contents{
		DType:   p[0].DType,
		Size:    size,
		Layout:  t.spellPools(),
		Untyped: p[0].DType != t.dtype,
		Window: func(offset, limit int64) (device.Span, error) {
			pool, within := find(offset)
			return p[pool].Span.Slice(within, min(limit, p[pool].Span.Size-within)), nil
		},
		Place: func(offset int64) string { return t.poolPlace(find(offset)) },
	}
}

// spellPools words all that two caches must agree on to be compared pool by pool.
func (l *layout) spellPools() string {
	if !l.oneTable() {
		return fmt.Sprintf("%d primary and %d secondary blocks of %d heads × %d tokens × %d %s",
			l.poolBlocks[primary], l.poolBlocks[secondary], l.heads.Count, l.tokensPerBlock, l.headSize, l.dtype)
	}
	var axes []string
	for position, a := range l.order {
		text := fmt.Sprintf("%d %ss", l.length(a), a)
		if position < l.separate {
			text = fmt.Sprintf("%d separate %ss", l.length(a), a)
		}
		if l.padding[a] > 0 {
			text += fmt.Sprintf(" (each padded by %d bytes)", l.padding[a])
		}
		axes = append(axes, text)
	}
	return fmt.Sprintf("%s × %d %s", strings.Join(axes, " × "), l.headSize, l.dtype)
}
