package device

import (
	"slices"
	"unsafe"
)

// Transfer describes a move of rows between paged KV caches, or between a cache and a packed buffer.
//
// The caller vouches for the contents: each row lies in its pool, and no row
// that is written is written twice, or is read at another place of the transfer.
type Transfer struct {
	RowSet
	From, To Side
}

// RowSet counts the rows of a [Transfer].
type RowSet struct {
	Layers, Planes, Heads, RowBytes int64
	// Tokens has the tokens of each sequence. No range is empty.
	Tokens []TokenRange
}

// TokenRange is the tokens of a sequence from First up to End, which is not among them.
type TokenRange struct{ First, End int64 }

// Count is the number of tokens.
func (r TokenRange) Count() int64 { return r.End - r.First }

// Blocks gives the index in a block table of the range's first block, and the number of its blocks.
func (r TokenRange) Blocks(tokensPerBlock int64) (first, count int64) {
	first = r.First / tokensPerBlock
	return first, (r.End+tokensPerBlock-1)/tokensPerBlock - first
}

// Bytes is the size of the rows.
func (s RowSet) Bytes() int64 {
	var tokens int64
	for _, r := range s.Tokens {
		tokens += r.Count()
	}
	return s.Layers * tokens * s.Planes * s.Heads * s.RowBytes
}

// Side says where one side of a [Transfer] has its rows: in a cache, or else in Packed.
type Side struct {
	Addressing
	// Layers has, for each layer of the transfer, the distance from a block's place to the first head that moves.
	Layers []Place
	// Entries holds the entries of the block table that have those rows, and no others, as
	// [layer][plane][sequence][block]. With OneTable it has only one layer and one plane.
	Entries Entries

	// Packed holds the rows as [layer][sequence][plane][head][token], in any memory but Host.
	Packed Span
}

// IsPacked reports whether the side is a packed buffer.
func (s *Side) IsPacked() bool { return s.Pools == nil }

// EntryIndex finds the entries of a cache's side. The entry of a row's block is at
// layer × Layer + plane × Plane + Sequences[sequence] + token / TokensPerBlock.
type EntryIndex struct {
	Layer, Plane int64
	Sequences    []int64
	// Count is the number of entries.
	Count int64
}

// IndexEntries says how the side holds the entries of a set of rows.
func (s *Side) IndexEntries(rows RowSet) EntryIndex {
	index := EntryIndex{Sequences: make([]int64, len(rows.Tokens))}
	for seq, tokens := range rows.Tokens {
		first, count := tokens.Blocks(s.TokensPerBlock)
		index.Sequences[seq] = index.Count - first
		index.Count += count
	}
	if !s.OneTable {
		index.Plane = index.Count
		index.Layer = rows.Planes * index.Plane
		index.Count = rows.Layers * index.Layer
	}
	return index
}

// Check refuses, as Invalid, a transfer whose sizes do not go together.
func (t *Transfer) Check() error {
	if err := t.From.check(t.RowSet); err != nil {
		return err
	}
	return t.To.check(t.RowSet)
}

func (s *Side) check(rows RowSet) error {
	onHost := func(span Span) bool { return span.Memory == Host }
	if onHost(s.Packed) || slices.ContainsFunc(s.Pools, onHost) {
		return Errorf(Invalid, "a kernel cannot reach host memory")
	}
	if s.IsPacked() {
		if s.Packed.Size != rows.Bytes() {
			return Errorf(Invalid, "the rows take %d bytes, not %d", rows.Bytes(), s.Packed.Size)
		}
		return nil
	}
	if s.TokensPerBlock < 1 {
		return Errorf(Invalid, "no block has %d tokens", s.TokensPerBlock)
	}
	entries := s.IndexEntries(rows).Count
	if int64(len(s.Entries)) != entries || int64(len(s.Layers)) != rows.Layers {
		return Errorf(Invalid, "the rows take %d blocks and %d layers, not %d and %d",
			entries, rows.Layers, len(s.Entries), len(s.Layers))
	}
	return nil
}

// Entries is part of a block table. It goes to another process as plain bytes, since gob would take most of a step.
type Entries []uint32

// Bytes gives the memory of the entries, without a copy.
func (e Entries) Bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(e))), 4*len(e))
}

// GobEncode implements [encoding/gob.GobEncoder].
func (e Entries) GobEncode() ([]byte, error) { return e.Bytes(), nil }

// GobDecode implements [encoding/gob.GobDecoder].
func (e *Entries) GobDecode(data []byte) error {
	*e = make(Entries, len(data)/4)
	copy(e.Bytes(), data)
	return nil
}
