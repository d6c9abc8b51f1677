//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"cmp"
	"math"
	"slices"
	"time"

	"scenariorunner/native/device"
)

func (g *gpu) Transfer(t device.Transfer, start device.Start) (time.Duration, error) {
	if err := t.Check(); err != nil {
		return 0, err
	}
	if t.Bytes() == 0 {
		return 0, nil
	}
	joinHeads(&t)
	return g.doTimed("move the rows", func() (time.Duration, error) {
		// A GPU that another process used last takes about 150 µs to switch.
		// The lead-in goes first, so that the host's work overlaps that.
		if err := g.leadIn(start); err != nil {
			return 0, err
		}
		return g.launchTransfer(&t)
	})
}

// joinHeads takes the heads of a token as one row, if their rows are unaligned and lie side by side in both caches.
// The longer row has fewer ends, and is often aligned.
func joinHeads(t *device.Transfer) {
	sideBySide := func(s *device.Side) bool { return !s.IsPacked() && s.Strides.Head == device.Place(t.RowBytes) }
	if t.RowBytes%widestVectorBytes == 0 || !sideBySide(&t.From) || !sideBySide(&t.To) {
		return
	}
	t.RowBytes *= t.Heads
	t.Heads = 1
	t.From.Strides.Head = 0
	t.To.Strides.Head = 0
}

func (g *gpu) launchTransfer(t *device.Transfer) (time.Duration, error) {
	cut := cutTransfer(t)
	tiles := cut.tiles(t)
	groups := t.Layers * int64(len(tiles)) * cut.groupsPerTile
	if max(groups, cut.itemsPerTile) > math.MaxInt32 {
		return 0, device.Errorf(device.Invalid, "the rows make %d groups, more than a launch can have", groups)
	}
	entry, size := "transfer", linear(ceilDiv(groups*warpThreads, C.TRANSFER_THREADS), C.TRANSFER_THREADS)
	if isPinned(&t.From) || isPinned(&t.To) {
		// A few multiprocessors fill the link to the host, and the others stay free for the model.
		threads := int64(C.PINNED_THREADS)
		if cut.isStaged() {
			threads = C.STAGED_PINNED_THREADS
		}
		entry = "pinned"
		size = linear(min(ceilDiv(groups*warpThreads, threads), C.PINNED_BLOCKS), threads)
	}
	f, err := g.loadKernel(vectorKernel("transfer", entry, cut.alignment))
	if err != nil {
		return 0, err
	}
	tables, err := g.uploadTables(
		bytesOf(tiles),
		separatePools(&t.From.Addressing), bytesOf(t.From.Layers), t.From.Entries.Bytes(),
		separatePools(&t.To.Addressing), bytesOf(t.To.Layers), t.To.Entries.Bytes(),
	)
	if err != nil {
		return 0, err
	}

	parameters := C.TransferParams{
		tiles:           C.uint64_t(tables[0]),
		from:            nativeSide(&t.From, t.RowSet, tables[1], tables[2], tables[3]),
		to:              nativeSide(&t.To, t.RowSet, tables[4], tables[5], tables[6]),
		row_bytes:       C.uint64_t(t.RowBytes),
		groups_per_tile: divisor(cut.groupsPerTile),
		tiles_per_layer: divisor(int64(len(tiles))),
		parts:           divisor(cut.parts),
		heads:           C.uint32_t(t.Heads),
		item_bytes:      C.uint32_t(cut.itemBytes),
		item_vectors:    C.uint32_t(cut.itemVectors),
		item_scale:      C.uint32_t(ceilDiv(1<<C.ITEM_SCALE_SHIFT, cut.itemVectors)),
		groups:          C.uint32_t(groups),
		items_per_group: C.uint32_t(cut.itemsPerGroup),
		unit_tokens:     C.uint32_t(cut.unitTokens),
	}
	cut.orderItems(t, &parameters)
	parameters.pool_size, parameters.second_pool_size = poolSizes(&t.From)
	return g.betweenEvents(func() error { return launch(f, size, g.stream, parameters) })
}

// poolSizes gives the least size of a side's pools, and the size of a second pool that its entries choose.
func poolSizes(s *device.Side) (least, second C.uint64_t) {
	switch {
	case s.IsPacked():
		return C.uint64_t(s.Packed.Size), 0
	case !s.OneTable:
		return C.uint64_t(s.Pools[0].Size), C.uint64_t(s.Pools[len(s.Pools)-1].Size)
	default:
		smallest := slices.MinFunc(s.Pools, func(a, b device.Span) int { return cmp.Compare(a.Size, b.Size) })
		return C.uint64_t(smallest.Size), 0
	}
}

// isPinned reports whether all of a side's rows lie in pinned memory.
func isPinned(s *device.Side) bool {
	if s.IsPacked() {
		return s.Packed.Memory == device.Pinned
	}
	isElsewhere := func(pool device.Span) bool { return pool.Size > 0 && pool.Memory != device.Pinned }
	return !slices.ContainsFunc(s.Pools, isElsewhere)
}

// nativeSide converts a side, whose pools' addresses, layers and entries lie at those addresses on the GPU.
func nativeSide(s *device.Side, rows device.RowSet, pools, layers, entries uint64) C.Side {
	if s.IsPacked() {
		return C.Side{addressing: C.Addressing{
			first_pool:   C.uint64_t(s.Packed.Address),
			layer_stride: C.uint64_t(s.Packed.Size / rows.Layers),
		}}
	}
	index := s.IndexEntries(rows)
	return C.Side{
		addressing:    nativeAddressing(&s.Addressing, pools),
		layers:        C.uint64_t(layers),
		entries:       C.uint64_t(entries),
		layer_entries: C.uint32_t(index.Layer),
		plane_entries: C.uint32_t(index.Plane),
	}
}

// transferCut says how the kernel shares out a transfer. params.h explains its words.
type transferCut struct {
	// alignment divides the address and the size of every row.
	alignment, unitTokens int64
	// A unit has that many parts, each of at most itemBytes, which touch at most itemVectors of the target.
	parts, itemBytes, itemVectors int64
	unitsPerTile, itemsPerTile    int64
	itemsPerGroup, groupsPerTile  int64
}

// cutTransfer takes a transfer that has at least one row.
func cutTransfer(t *device.Transfer) transferCut {
	var cut transferCut
	cut.alignment = widestVector(alignmentBits(&t.From) | alignmentBits(&t.To) | uint64(t.RowBytes))
	var longest, allTokens int64
	for _, tokens := range t.Tokens {
		longest = max(longest, tokens.Count())
		allTokens += tokens.Count()
	}

	cut.unitTokens = max(1, greatestCommonDivisor(runTokens(&t.From, t.RowBytes), runTokens(&t.To, t.RowBytes)))
	cut.cutItems(min(cut.unitTokens, longest) * t.RowBytes)

	// Large tiles keep their list short. But the threads for the tokens that a sequence's last tile lacks are wasted.
	const tileBytes = 128 << 10
	unitBytes := cut.unitTokens * t.Planes * t.Heads * t.RowBytes
	usualUnits := ceilDiv(allTokens/int64(len(t.Tokens)), cut.unitTokens)
	tilesPerSequence := ceilDiv(usualUnits*unitBytes, tileBytes)
	cut.unitsPerTile = ceilDiv(usualUnits, tilesPerSequence)
	cut.itemsPerTile = cut.unitsPerTile * t.Planes * t.Heads * cut.parts
	cut.groupsPerTile = ceilDiv(cut.itemsPerTile, cut.itemsPerGroup)
	return cut
}

// isStaged reports whether the rows go through shared memory, to be realigned.
func (cut *transferCut) isStaged() bool { return cut.alignment < widestVectorBytes }

// cutItems cuts units of that size into items, and deals those to groups.
func (cut *transferCut) cutItems(unitBytes int64) {
	if cut.isStaged() {
		// Items of equal size and at most 32 vectors fill most of the stage. Each may start `skew` into a vector.
		skew := widestVectorBytes - cut.alignment
		parts := ceilDiv(unitBytes, 31*widestVectorBytes)
		cut.itemBytes = ceilDiv(unitBytes, parts*cut.alignment) * cut.alignment
		cut.itemVectors = ceilDiv(cut.itemBytes+skew, widestVectorBytes)
		cut.itemsPerGroup = min(C.STAGED_VECTORS/cut.itemVectors, warpThreads)
	} else {
		cut.itemBytes = min(unitBytes, C.ALIGNED_VECTORS*widestVectorBytes)
		cut.itemVectors = cut.itemBytes / widestVectorBytes
		cut.itemsPerGroup = min(C.ALIGNED_VECTORS/cut.itemVectors, warpThreads)
		if cut.itemsPerGroup*cut.itemVectors < C.ALIGNED_VECTORS*3/4 {
			// Too many threads would idle, so the warp takes two rounds.
			cut.itemsPerGroup = min(2*C.ALIGNED_VECTORS/cut.itemVectors, warpThreads)
		}
	}
	cut.parts = ceilDiv(unitBytes, cut.itemBytes)
}

// orderItems says how a tile's items are numbered.
// Staged items follow the target's bytes, so that neighbours can store the vector that they share in one piece.
func (cut *transferCut) orderItems(t *device.Transfer, p *C.TransferParams) {
	type axis struct {
		position *C.uint32_t
		count    int64
		stride   device.Place
	}
	strides := t.To.Strides
	axes := []axis{
		// Without a layout, each plane has blocks of its own.
		{&p.plane_position, t.Planes, cmp.Or(strides.Plane, math.MaxInt64)},
		{&p.head_position, t.Heads, strides.Head},
		{&p.unit_position, cut.unitsPerTile, strides.Token},
	}
	switch {
	case cut.isStaged() && t.To.IsPacked():
		slices.Reverse(axes)
	case cut.isStaged():
		slices.SortStableFunc(axes, func(a, b axis) int { return cmp.Compare(a.stride, b.stride) })
	}
	for position, a := range axes {
		*a.position = C.uint32_t(position)
	}
	p.inner, p.middle, p.outer = divisor(axes[0].count), divisor(axes[1].count), C.uint32_t(axes[2].count)
}

func alignmentBits(s *device.Side) uint64 {
	if s.IsPacked() {
		return s.Packed.Address
	}
	bits := s.AlignmentBits()
	for _, layer := range s.Layers {
		bits |= uint64(layer)
	}
	return bits
}

// runTokens gives the length of the runs in which a side keeps a head's tokens contiguous. 0 stands for any length.
func runTokens(s *device.Side, rowBytes int64) int64 {
	switch {
	case s.IsPacked():
		return 0
	case s.Strides.Token == device.Place(rowBytes):
		return s.TokensPerBlock
	default:
		return 1
	}
}

func greatestCommonDivisor(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// tiles lists the tiles of one layer.
func (cut transferCut) tiles(t *device.Transfer) []C.Tile {
	fromEntries, toEntries := firstEntries(&t.From, t.RowSet), firstEntries(&t.To, t.RowSet)
	var tiles []C.Tile
	var packedRow int64
	for seq, tokens := range t.Tokens {
		firstUnit := tokens.First - tokens.First%cut.unitTokens
		for start := firstUnit; start < tokens.End; start += cut.unitsPerTile * cut.unitTokens {
			tiles = append(tiles, C.Tile{
				packed_row: C.uint64_t(packedRow),
				start:      C.uint32_t(start),
				first:      C.uint32_t(tokens.First),
				end:        C.uint32_t(tokens.End),
				from_entry: C.uint32_t(fromEntries[seq]),
				to_entry:   C.uint32_t(toEntries[seq]),
			})
		}
		packedRow += t.Planes * t.Heads * tokens.Count()
	}
	return tiles
}

// firstEntries gives, for each sequence, the index at which the entry of its block 0 would stand.
func firstEntries(s *device.Side, rows device.RowSet) []int64 {
	if s.IsPacked() {
		return make([]int64, len(rows.Tokens))
	}
	return s.IndexEntries(rows).Sequences
}
