package device

import "time"

// Compaction describes the compaction of a paged KV cache, in place. For
// sequence b, head h and every plane, slot j takes the row that slot
// Indices[h*Offsets[Batch] + Offsets[b] + j] held. No other byte changes.
// The sequences of all layers count as one batch, layer by layer.
//
// The caller vouches for the contents: each index and slot lies in a block of
// the table, each such block lies in its pool, and no block that is written
// stands in the table twice.
type Compaction struct {
	Addressing
	// Table is int32 [Batch][Planes][MaxBlocks], or with OneTable [Batch / Layers][MaxBlocks].
	// An entry is a block's number, and [SecondaryBit].
	Table Span
	// Indices is int32 [Heads][Offsets[Batch]], and has fewer than 2^31 elements.
	Indices Span
	// Offsets is int32 [Batch+1], the running sum of Kept from 0.
	Offsets Span

	// Layers divides Batch, and Planes is 1 or 2.
	Layers, Batch, Heads, Planes, RowBytes, MaxBlocks int64

	// Kept is the length of each sequence's lists.
	Kept []int32
	// Increasing says that every list is strictly increasing.
	Increasing bool

	Kernel Kernel
}

// Bytes is the size of the kept rows, in all heads and planes.
func (c Compaction) Bytes() int64 {
	var total int64
	for _, n := range c.Kept {
		total += int64(n)
	}
	return total * c.Heads * c.Planes * c.RowBytes
}

// KernelKind says which code carries out a [Compaction].
type KernelKind uint8

// The kinds of kernel.
const (
	// Parallel is right for any list, even an unsorted list or a list with repeats.
	Parallel KernelKind = iota
	// Serial reads, then writes, [SerialRows] entries of a list at a time,
	// skipping the entries that are in place. Only increasing lists come out right.
	Serial
	// Custom is a user's kernel, which an emulated device refuses as Unsupported.
	Custom
)

// SerialRows is how many entries of a list the [Serial] kernel takes at a time.
const SerialRows = 32

// Kernel chooses the code of a [Compaction]. Every field but Kind is for [Custom] alone.
type Kernel struct {
	Kind KernelKind
	// Image is PTX text or a cubin. An image that does not load is Invalid.
	Image []byte
	// Entry names a function of eleven 8-byte parameters: the addresses of two pools, Table, Indices
	// and Offsets, then Batch, Heads, Planes, RowBytes, TokensPerBlock and MaxBlocks. It gets no strides.
	Entry string
	// Grid and Block are x, y and z, each at least 1.
	Grid, Block [3]int64
	// Shared is the dynamic shared memory of a thread block, in bytes.
	Shared int64
	// Cluster and Cooperative are as in a [Launch].
	Cluster     [3]int64
	Cooperative bool
}

// Start is the state of the device's L2 cache when timed work begins.
type Start bool

// The two starts.
const (
	// Warm leaves the cache as earlier work left it.
	Warm Start = false
	// Cold empties the cache first, outside the time measured.
	Cold Start = true
)

// RowMove holds the addresses of two rows in a device's memory.
type RowMove struct{ To, From uint64 }

// RowRun is what each [RowMove] of a list moves: Rows rows, each a stride after the last.
type RowRun struct{ RowBytes, Rows, ToStride, FromStride int64 }

// RowGather describes a copy of listed rows into the first slots of their heads, in other pools of the same layout.
// Slot j of a list takes the row of the slot Indices[FirstIndex + j] - FirstToken.
type RowGather struct {
	// To and From are pools in any memory but Host, and do not overlap.
	To, From []Span
	// Blocks has the places of the lists' blocks.
	Blocks []Place
	// Indices is int32, in device memory.
	Indices Span
	Lists   []GatherList

	RowBytes, TokensPerBlock int64
	TokenStride              Place
}

// GatherList is the rows of one head in a [RowGather]. A GPU reads this struct as it is.
type GatherList struct {
	// Offset leads from a block's place to the head's first slot there.
	Offset Place
	// The head's blocks start at Blocks[FirstBlock], whose first slot holds FirstToken.
	FirstBlock, FirstIndex, FirstToken int64
	// End counts the rows of this list and of all before it.
	End int64
}

// Compactor is the sparse-KV side of a [Device]. Times are the device's own, by
// events on a GPU, and leave out loading, allocation and launch.
type Compactor interface {
	// Compact runs the kernel once and gives its time.
	Compact(c Compaction, start Start) (time.Duration, error)
	// CompactPipelined is Compact by the kernel that fetches rows while it stores
	// others, whatever c.Kernel says. Only increasing lists have a defined result.
	// A GPU that cannot copy asynchronously refuses it as Unsupported.
	CompactPipelined(c Compaction, start Start) (time.Duration, error)
	// TimeCopy is Copy between equal spans of device memory that do not overlap, timed.
	TimeCopy(to, from Span, start Start) (time.Duration, error)
	// MoveRows copies a run of rows for each move, in any order, by code that shares
	// nothing with the kernels. No row that is written may be read, or written
	// again, in the same call. A long list may be given in several calls.
	MoveRows(moves []RowMove, run RowRun) error
	// GatherRows also shares no code with the kernels. It leaves alone a slot whose list names the slot itself.
	GatherRows(g RowGather) error
}
