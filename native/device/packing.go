package device

// Packing describes some rows of a paged KV cache, and a buffer that holds them
// as [Layers][sequence][Planes][Heads][token][RowBytes].
//
// The caller vouches for the contents: each block lies in its pool and outside
// Packed, and no block that is written is named twice.
type Packing struct {
	// Primary and Secondary are the pools, arrays of [BlockHeads][TokensPerBlock][RowBytes] blocks.
	Primary, Secondary Span
	// Packed has [Packing.Bytes], in any memory but Host.
	Packed Span
	// Lengths counts the tokens of each sequence, from its first.
	Lengths []int64
	// Blocks is [Layers][sequence][Planes][block]: the entries of a block table that hold those tokens, and no others.
	Blocks []uint32

	Layers, Planes, RowBytes, TokensPerBlock int64
	// A block has BlockHeads heads. The packing takes Heads of them, starting at FirstHead.
	BlockHeads, FirstHead, Heads int64
}

// Bytes is the size of the rows.
func (p Packing) Bytes() int64 {
	var tokens int64
	for _, length := range p.Lengths {
		tokens += length
	}
	return p.Layers * tokens * p.Planes * p.Heads * p.RowBytes
}

// Check refuses, as Invalid, a packing whose sizes do not go together.
func (p Packing) Check() error {
	headsFit := p.FirstHead >= 0 && p.Heads >= 0 && p.FirstHead+p.Heads <= p.BlockHeads
	if p.TokensPerBlock < 1 || p.RowBytes < 1 || !headsFit {
		return Errorf(Invalid, "no block of %d heads, %d tokens and rows of %d bytes has %d heads from head %d",
			p.BlockHeads, p.TokensPerBlock, p.RowBytes, p.Heads, p.FirstHead)
	}
	var blocks int64
	for _, length := range p.Lengths {
		blocks += p.Layers * p.Planes * ((length + p.TokensPerBlock - 1) / p.TokensPerBlock)
	}
	if int64(len(p.Blocks)) != blocks || p.Packed.Size != p.Bytes() {
		return Errorf(Invalid, "the rows take %d blocks and %d bytes, not %d and %d",
			blocks, p.Bytes(), len(p.Blocks), p.Packed.Size)
	}
	if p.Packed.Memory == Host {
		return Errorf(Invalid, "a kernel cannot reach host memory")
	}
	return nil
}
