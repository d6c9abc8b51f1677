//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"math"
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
	return g.doTimed("move the rows", func() (time.Duration, error) {
		// A GPU that another process used last takes about 150 µs to switch.
		// The lead-in goes first, so that the host's work overlaps that.
		cycles := C.uint64_t(shortLeadCycles)
		if start == device.Cold {
			cycles = leadCycles
		}
		if err := g.leadIn(start, cycles); err != nil {
			return 0, err
		}
		return g.launchTransfer(&t)
	})
}

func (g *gpu) launchTransfer(t *device.Transfer) (time.Duration, error) {
	cut := cutTransfer(t)
	tiles := cut.tiles(t)
	groups := t.Layers * int64(len(tiles)) * cut.groupsPerTile
	if max(groups, cut.itemsPerTile) > math.MaxInt32 {
		return 0, device.Errorf(device.Invalid, "the rows make %d groups, more than a launch can have", groups)
	}
	f, err := g.loadKernel(vectorKernel("transfer", "transfer", cut.vectorBytes))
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
		planes:          divisor(t.Planes),
		heads:           divisor(t.Heads),
		item_vectors:    divisor(cut.itemVectors),
		groups:          C.uint32_t(groups),
		items_per_group: C.uint32_t(cut.itemsPerGroup),
		units_per_tile:  C.uint32_t(cut.unitsPerTile),
		unit_tokens:     C.uint32_t(cut.unitTokens),
	}
	size := linear(ceilDiv(groups*warpThreads, C.TRANSFER_THREADS), C.TRANSFER_THREADS)
	return g.betweenEvents(func() error { return launch(f, size, g.stream, parameters) })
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
	vectorBytes, unitTokens int64
	// A unit has that many parts, each of at most itemVectors.
	parts, itemVectors           int64
	unitsPerTile, itemsPerTile   int64
	itemsPerGroup, groupsPerTile int64
}

// cutTransfer takes a transfer that has at least one row.
func cutTransfer(t *device.Transfer) transferCut {
	var cut transferCut
	cut.vectorBytes = widestVector(alignmentBits(&t.From) | alignmentBits(&t.To) | uint64(t.RowBytes))
	var longest, allTokens int64
	for _, tokens := range t.Tokens {
		longest = max(longest, tokens.Count())
		allTokens += tokens.Count()
	}

	// A warp moves about as many vectors as its threads hold.
	groupVectors := int64(warpThreads * C.TRANSFER_HELD_NARROW)
	if cut.vectorBytes == widestVectorBytes {
		groupVectors = warpThreads * C.TRANSFER_HELD_WIDE
	}
	cut.unitTokens = max(1, greatestCommonDivisor(runTokens(&t.From, t.RowBytes), runTokens(&t.To, t.RowBytes)))
	unitVectors := min(cut.unitTokens, longest) * t.RowBytes / cut.vectorBytes
	cut.itemVectors = min(unitVectors, groupVectors)
	cut.parts = ceilDiv(unitVectors, cut.itemVectors)
	cut.itemsPerGroup = min(groupVectors/cut.itemVectors, warpThreads)
	if cut.itemsPerGroup*cut.itemVectors < groupVectors*3/4 {
		// Too many threads would idle, so the warp takes two rounds.
		cut.itemsPerGroup = min(2*groupVectors/cut.itemVectors, warpThreads)
	}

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
