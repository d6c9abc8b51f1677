package kv

import (
	"fmt"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// windowBytes bounds the scratch memory into which a comparison gathers rows.
// That window has nothing to do with a sequence's sliding window.
const windowBytes = 32 << 20

// Contents implements [ops.Comparable]. Beside another cache, the contents are the tokens in their order.
// Beside a reference, they are all that a compaction must leave right.
func (k *cache) Contents(c ops.Call, other ops.Kind) (ops.Contents, error) {
	read := k.readTable
	if other == ops.CacheKind || k.layout.borrowed {
		read = k.checkedTable
	}
	t, err := read(c)
	if err != nil {
		return ops.Contents{}, err
	}
	if other == ops.CacheKind {
		// Caches with blocks of other sizes hold other tokens before their windows.
		return newTokenView(c, t, k.pools, t.windowOf).contents(), nil
	}
	return ownBytes(c, t, k.pools), nil
}

// ownBytes lays out all the bytes that are a cache's own: its pools whole, or only its tokens if it lies over a buffer.
func ownBytes(c ops.Call, t table, p pools) ops.Contents {
	if t.borrowed {
		return newTokenView(c, t, p, t.held).contents()
	}
	return p.contents(t)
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
	// tokensOf gives the tokens of a sequence that the view has.
	tokensOf func(seq int64) device.TokenRange
	// ends holds the offset at which each sequence ends within a layer.
	ends       []int64
	layerBytes int64
	// scratch is the memory of the windows. The first window allocates it.
	scratch *ops.Buffer
}

func newTokenView(c ops.Call, t table, p pools, tokensOf func(seq int64) device.TokenRange) *tokenView {
	v := &tokenView{call: c, table: t, pools: p, tokensOf: tokensOf, ends: make([]int64, t.batch())}
	for seq := range t.batch() {
		v.layerBytes += t.planes * t.heads.Count * tokensOf(seq).Count() * t.rowBytes()
		v.ends[seq] = v.layerBytes
	}
	return v
}

func (v *tokenView) contents() ops.Contents {
	return ops.Contents{
		DType:  v.dtype,
		Size:   v.size(),
		Layout: v.spell(),
		Window: v.gather,
		Place:  v.place,
		Close:  v.Release,
	}
}

// spell describes the view's shape. Two views can be compared only if their descriptions are equal.
func (v *tokenView) spell() string {
	counts := make([]int64, v.batch())
	for seq := range v.batch() {
		counts[seq] = v.tokensOf(seq).Count()
	}
	tokens := "sequences of " + spellLengths(v.seqLens) + " tokens"
	if !slices.Equal(counts, v.seqLens) {
		tokens = "the last " + spellLengths(counts) + " tokens of " + tokens
	}
	text := fmt.Sprintf("%s, in %d planes × %s × %d %s", tokens, v.planes, v.heads.spell("head"), v.headSize, v.dtype)
	if v.layered() {
		return v.layers.spell("layer") + ", with " + text
	}
	return text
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
	tokens := v.tokensOf(int64(seq))
	row := offset / v.rowBytes()
	at = lane{layer: layer, seq: int64(seq), plane: row / tokens.Count() / v.heads.Count}
	head = row / tokens.Count() % v.heads.Count
	token = tokens.First + row%tokens.Count()
	within = offset % v.rowBytes()
	return at, head, token, within
}

func (v *tokenView) place(offset int64) string {
	at, head, token, within := v.find(offset)
	return v.tokenPlace(at, head, token, within/v.dtype.Size())
}

// gather copies the whole rows that have the bytes from offset on into scratch memory, and gives those bytes.
func (v *tokenView) gather(offset, limit int64) (device.Span, error) {
	d, err := v.call.Device()
	if err != nil {
		return device.Span{}, err
	}
	rowBytes := v.rowBytes()
	if v.scratch == nil {
		size := min(max(1, windowBytes/rowBytes)*rowBytes, v.size())
		if v.scratch, err = v.alloc(v.call, "window", ops.Uint8, size); err != nil {
			return device.Span{}, err
		}
	}
	skipped := offset % rowBytes
	size := min(divideUp(skipped+limit, rowBytes)*rowBytes, v.scratch.Span.Size)

	mover := newRowMover(d, rowBytes, device.Place(rowBytes), v.strides[tokenAxis])
	tokensInSeparatePools := v.strides[tokenAxis].Pool() > 0
	for done := int64(0); done < size; {
		// Take the rest of a head's tokens, a block at a time.
		at, head, token, _ := v.find(offset - skipped + done)
		for end := min(v.seqLens[at.seq], token+(size-done)/rowBytes); token < end; {
			rows := min(end-token, v.tokensPerBlock-token%v.tokensPerBlock)
			if tokensInSeparatePools {
				rows = 1
			}
			mover.add(v.scratch.Span.Address+uint64(done), v.rowAddress(v.pools, at, head, token), rows)
			token += rows
			done += rows * rowBytes
		}
	}
	return v.scratch.Span.Slice(skipped, min(limit, size-skipped)), mover.flush()
}
