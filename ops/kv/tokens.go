package kv

import (
	"fmt"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// windowBytes bounds the scratch memory of a comparison token by token, or with a model.
const windowBytes = 32 << 20

// Contents implements [ops.Comparable].
func (k *cache) Contents(c ops.Call, other ops.Kind) (ops.Contents, error) {
	if other != ops.CacheKind {
		t, err := k.readTable(c)
		return k.pools.contents(t), err
	}
	t, err := k.checkedTable(c)
	if err != nil {
		return ops.Contents{}, err
	}
	v := &tokenView{call: c, table: t, pools: k.pools, ends: make([]int64, t.batch())}
	var size int64
	for seq, length := range t.seqLens {
		size += t.planes * t.heads.Count * length * t.rowBytes()
		v.ends[seq] = size
	}
	layout := fmt.Sprintf("sequences of %s tokens, in %d planes × %s × %d %s", spellLengths(t.seqLens), t.planes, t.heads.spell("head"), t.headSize, t.dtype)
	if t.layered() {
		layout = t.layers.spell("layer") + ", with " + layout
	}
	v.layerBytes = size
	return ops.Contents{
		DType: t.dtype, Size: t.layers.Count * size, Layout: layout, Window: v.window, Place: v.place, Close: v.Release,
	}, nil
}

// spellLengths lists every length, but keeps an even batch short.
func spellLengths(lengths []int64) string {
	if slices.Min(lengths) == slices.Max(lengths) {
		return fmt.Sprintf("%d × %d", len(lengths), lengths[0])
	}
	return fmt.Sprint(lengths)
}

// tokenView is a cache's tokens as [layer][seq][plane][head][token][dim], wherever its table keeps them.
type tokenView struct {
	arena
	table
	call  ops.Call
	pools pools
	// ends holds the offset at which each sequence ends within a layer.
	ends       []int64
	layerBytes int64
	scratch    *ops.Buffer
}

// find gives the row that holds the byte at offset, and the byte's place in it.
func (v *tokenView) find(offset int64) (at lane, head, token, within int64) {
	layer, offset := offset/v.layerBytes, offset%v.layerBytes
	seq, _ := slices.BinarySearch(v.ends, offset+1)
	if seq > 0 {
		offset -= v.ends[seq-1]
	}
	length, row := v.seqLens[seq], offset/v.rowBytes()
	return lane{layer, int64(seq), row / length / v.heads.Count}, row / length % v.heads.Count, row % length, offset % v.rowBytes()
}

func (v *tokenView) place(offset int64) string {
	at, head, token, within := v.find(offset)
	return v.tokenPlace(at, head, token, within/v.dtype.Size())
}

// window gathers the bytes into scratch memory. A head's tokens lie together
// within a block, so it moves them as one piece.
func (v *tokenView) window(offset, limit int64) (device.Span, error) {
	d, err := v.call.Device()
	if err != nil {
		return device.Span{}, err
	}
	if v.scratch == nil {
		if v.scratch, err = v.alloc(v.call, "window", ops.Uint8, min(windowBytes, v.layers.Count*v.layerBytes)); err != nil {
			return device.Span{}, err
		}
	}
	window := v.scratch.Span.Slice(0, min(limit, v.scratch.Span.Size))
	bySize := map[int64][]device.RowMove{}
	var done int64
	for pieces := 0; done < window.Size && pieces < movesAtOnce; pieces++ {
		at, head, token, within := v.find(offset + done)
		block := token / v.tokensPerBlock
		tokens := min(v.seqLens[at.seq], (block+1)*v.tokensPerBlock) - token
		size := min(tokens*v.rowBytes()-within, window.Size-done)
		from := v.pools.address(v.layout, v.blocks(at)[block], head, token) + uint64(within)
		bySize[size] = append(bySize[size], device.RowMove{To: window.Address + uint64(done), From: from})
		done += size
	}
	for size, moves := range bySize {
		if err := d.MoveRows(moves, size); err != nil {
			return device.Span{}, err
		}
	}
	return window.Slice(0, done), nil
}
