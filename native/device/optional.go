package device

import "time"

// A [Device] need not implement the interfaces in this file. Ours both do, but for [Shared].

// Shared is a device that other code in the process may use too. An emulated one is none.
type Shared interface {
	// Reclaim follows such code: it makes the device this thread's again, and waits for the work on all its streams.
	Reclaim() error
}

// Pipeliner has the compaction kernel that fetches rows while it stores others.
type Pipeliner interface {
	// CompactPipelined is [Compactor.Compact] by that kernel, whatever c.Kernel
	// says. Only increasing lists have a defined result. A GPU that cannot copy
	// asynchronously refuses it as Unsupported.
	CompactPipelined(c Compaction, start Start) (time.Duration, error)
}

// Packing describes some rows of a paged KV cache, and a buffer that holds them
// as [Layers][sequence][Planes][Heads][token][RowBytes].
//
// The caller vouches for the contents: each block lies in its pool and outside
// Packed, and none that is written is named twice.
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
	// Of a block's BlockHeads, Heads take part, from FirstHead on.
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
	if p.TokensPerBlock < 1 || p.RowBytes < 1 || p.FirstHead < 0 || p.Heads < 0 || p.FirstHead+p.Heads > p.BlockHeads {
		return Errorf(Invalid, "no block of %d heads, %d tokens and rows of %d bytes has %d heads from head %d", p.BlockHeads, p.TokensPerBlock, p.RowBytes, p.Heads, p.FirstHead)
	}
	var blocks int64
	for _, length := range p.Lengths {
		blocks += p.Layers * p.Planes * ((length + p.TokensPerBlock - 1) / p.TokensPerBlock)
	}
	switch {
	case int64(len(p.Blocks)) != blocks || p.Packed.Size != p.Bytes():
		return Errorf(Invalid, "the rows take %d blocks and %d bytes, not %d and %d", blocks, p.Bytes(), len(p.Blocks), p.Packed.Size)
	case p.Packed.Memory == Host:
		return Errorf(Invalid, "a kernel cannot reach host memory")
	}
	return nil
}

// Packer moves the rows of a [Packing] in one launch. Times are as a [Compactor]'s.
type Packer interface {
	// Pack copies the rows from the pools to Packed.
	Pack(p Packing, start Start) (time.Duration, error)
	// Unpack copies them from Packed to the pools, where no other byte changes.
	Unpack(p Packing, start Start) (time.Duration, error)
}

// Patch is a span that gets part of a pattern, starting with its byte at Offset.
type Patch struct {
	To      Span
	Pattern Pattern
	Offset  int64
}

// Patcher writes many patches at once, by code that shares nothing with the compaction kernels or a [Packer].
type Patcher interface {
	// FillPatches writes them in any order, so they must not overlap. None may be in Host memory.
	FillPatches(patches []Patch) error
}
