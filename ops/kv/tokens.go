package kv

import (
	"fmt"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// windowBytes bounds the scratch memory of a comparison token by token, or with a model.
const windowBytes = 32 << 20

// Contents implements [ops.Comparable]. Beside another cache, the contents are
// the tokens in their order. Beside a reference, they are both pools whole.
func (k *cache) Contents(c ops.Call, other ops.Kind) (ops.Contents, error) {
	if other != ops.CacheKind {
		t, err := k.readTable(c)
		return k.pools.contents(t), err
	}
	t, err := k.checkedTable(c)
	if err != nil {
		return ops.Contents{}, err
	}
	v := newTokenView(c, t, k.pools)
	return ops.Contents{
		DType:  t.dtype,
		Size:   v.size(),
		Layout: t.spellTokens(),
		Window: v.window,
		Place:  v.place,
		Close:  v.Release,
	}, nil
}

// spellTokens words all that two caches must agree on to be compared token by token.
func (l *layout) spellTokens() string {
	text := fmt.Sprintf("sequences of %s tokens, in %d planes × %s × %d %s",
		spellLengths(l.seqLens), l.planes, l.heads.spell("head"), l.headSize, l.dtype)
	if l.layered() {
		return l.layers.spell("layer") + ", with " + text
	}
	return text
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
	// scratch is the memory of the windows. The first window allocates it.
	scratch *ops.Buffer
}

func newTokenView(c ops.Call, t table, p pools) *tokenView {
	v := &tokenView{call: c, table: t, pools: p, ends: make([]int64, t.batch())}
	for seq, length := range t.seqLens {
		v.layerBytes += t.planes * t.heads.Count * length * t.rowBytes()
		v.ends[seq] = v.layerBytes
	}
	return v
}

func (v *tokenView) size() int64 { return v.layers.Count * v.layerBytes }

// find gives the row that holds the byte at offset, and the byte's offset within that row.
func (v *tokenView) find(offset int64) (at lane, head, token, within int64) {
	layer := offset / v.layerBytes
	offset %= v.layerBytes
	seq, _ := slices.BinarySearch(v.ends, offset+1)
	if seq > 0 {
		offset -= v.ends[seq-1]
	}

	// The offset now counts within a sequence, whose rows are [plane][head][token].
	length := v.seqLens[seq]
	row := offset / v.rowBytes()
	at = lane{layer: layer, seq: int64(seq), plane: row / length / v.heads.Count}
	head = row / length % v.heads.Count
	token = row % length
	within = offset % v.rowBytes()
	return at, head, token, within
}

func (v *tokenView) place(offset int64) string {
	at, head, token, within := v.find(offset)
	return v.tokenPlace(at, head, token, within/v.dtype.Size())
}

// window gathers the bytes from offset on into scratch memory.
func (v *tokenView) window(offset, limit int64) (device.Span, error) {
	d, err := v.call.Device()
	if err != nil {
		return device.Span{}, err
	}
	if v.scratch == nil {
		if v.scratch, err = v.alloc(v.call, "window", ops.Uint8, min(windowBytes, v.size())); err != nil {
			return device.Span{}, err
		}
	}
	window := v.scratch.Span.Slice(0, min(limit, v.scratch.Span.Size))

	// A head's tokens lie together within a block, so they move as one piece.
	moves := movesBySize{}
	var done int64
	for pieces := 0; done < window.Size && pieces < fullBatch; pieces++ {
		at, head, token, within := v.find(offset + done)
		block := token / v.tokensPerBlock
		tokens := min(v.seqLens[at.seq], (block+1)*v.tokensPerBlock) - token
		size := min(tokens*v.rowBytes()-within, window.Size-done)
		from := v.pools.address(v.layout, v.blocks(at)[block], head, token) + uint64(within)
		moves[size] = append(moves[size], device.RowMove{To: window.Address + uint64(done), From: from})
		done += size
	}
	if err := moves.apply(d); err != nil {
		return device.Span{}, err
	}
	return window.Slice(0, done), nil
}

// movesBySize groups moves by their size in bytes, since one call of MoveRows takes one size.
type movesBySize map[int64][]device.RowMove

func (m movesBySize) apply(d device.Device) error {
	for size, moves := range m {
		if err := d.MoveRows(moves, size); err != nil {
			return err
		}
	}
	return nil
}
