package kv

import (
	"fmt"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// pools are a primary and a secondary pool: a cache's, or a copy of them.
type pools [2]*ops.Buffer

func allocPools(c ops.Call, a *arena, l *layout) (p pools, err error) {
	for i, blocks := range l.poolBlocks {
		if p[i], err = a.allocIn(c, l.memories[i], poolNames[i], l.dtype, l.poolShape(blocks)...); err != nil {
			return pools{}, err
		}
	}
	return p, nil
}

func (p pools) size() int64 { return p[0].Span.Size + p[1].Span.Size }

// address gives where a token's row lies, if e is the token's block.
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

// copyPool skips the stretches of a large emulated pool that are equal already.
// Pages that nothing has written cost no memory there, and a copy would write them all.
func copyPool(d device.Device, to, from device.Span) error {
	const stretch, large = 4 << 20, 1 << 30
	if !d.Emulated() || to.Size < large {
		return d.Copy(to, from)
	}
	for at := int64(0); at < to.Size; at += stretch {
		size := min(stretch, to.Size-at)
		diff, err := d.Diff(to.Slice(at, size), from.Slice(at, size), 1)
		if err == nil && diff.Count > 0 {
			err = d.Copy(to.Slice(at, size), from.Slice(at, size))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// find gives the pool of an offset in both together.
func (p pools) find(offset int64) (pool int, within int64) {
	if first := p[0].Span.Size; offset >= first {
		return 1, offset - first
	}
	return 0, offset
}

// contents lays the pools out whole, one after the other. The table only names places.
func (p pools) contents(t table) ops.Contents {
	return ops.Contents{
		DType: t.dtype, Size: p.size(),
		Layout: fmt.Sprintf("%d primary and %d secondary blocks of %d heads × %d tokens × %d %s",
			t.poolBlocks[0], t.poolBlocks[1], t.heads.Count, t.tokensPerBlock, t.headSize, t.dtype),
		Window: func(offset, limit int64) (device.Span, error) {
			pool, within := p.find(offset)
			return p[pool].Span.Slice(within, min(limit, p[pool].Span.Size-within)), nil
		},
		Place: func(offset int64) string { return t.poolPlace(p.find(offset)) },
	}
}

// poolPlace names an element of a pool by the token that it belongs to, if there is one.
func (t table) poolPlace(pool int, offset int64) string {
	block, row := offset/t.blockBytes(), offset%t.blockBytes()/t.rowBytes()
	head, slot, dim := row/t.tokensPerBlock, row%t.tokensPerBlock, offset%t.rowBytes()/t.dtype.Size()
	for at, entries := range t.live() {
		if i := slices.Index(entries, entry(int64(pool)*device.SecondaryBit+block)); i >= 0 {
			return t.tokenPlace(at, head, int64(i)*t.tokensPerBlock+slot, dim)
		}
	}
	return fmt.Sprintf("unused block %d of the %s, head %d, slot %d, dim %d", block, poolNames[pool], t.heads.First+head, slot, dim)
}

// tokenPlace counts layers and heads in the whole model.
func (l *layout) tokenPlace(at lane, head, token, dim int64) string {
	place := fmt.Sprintf("%s, token %d, dim %d", l.headPlace(at, head), token, dim)
	if token >= l.seqLens[at.seq] {
		place += ", past the sequence's end"
	}
	return place
}

func (l *layout) headPlace(at lane, head int64) string {
	place := fmt.Sprintf("sequence %d, plane %s, head %d", at.seq, planeNames[at.plane], l.heads.First+head)
	if l.layered() {
		place = fmt.Sprintf("layer %d, %s", l.layers.First+at.layer, place)
	}
	return place
}
