//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"math"
	"slices"
	"time"

	"scenariorunner/native/device"
)

func (g *gpu) Pack(p device.Packing, start device.Start) (time.Duration, error) {
	return g.movePacking("pack", p, start)
}

func (g *gpu) Unpack(p device.Packing, start device.Start) (time.Duration, error) {
	return g.movePacking("unpack", p, start)
}

// movePacking runs the kernel entry, which is "pack" or "unpack".
func (g *gpu) movePacking(entry string, p device.Packing, start device.Start) (time.Duration, error) {
	if err := p.Check(); err != nil {
		return 0, err
	}
	if p.Packed.Size == 0 {
		return 0, nil
	}
	return g.doTimed(entry+" the rows", func() (time.Duration, error) {
		// A GPU that another process used last takes about 150 µs to switch.
		// The lead-in goes first, so that the host's work overlaps that.
		cycles := C.uint64_t(shortLeadCycles)
		if start == device.Cold {
			cycles = leadCycles
		}
		if err := g.leadIn(start, cycles); err != nil {
			return 0, err
		}
		return g.launchPacking(entry, p)
	})
}

func (g *gpu) launchPacking(entry string, p device.Packing) (time.Duration, error) {
	cut := cutPacking(p)
	if cut.items > math.MaxInt32 {
		return 0, device.Errorf(device.Invalid, "the rows make %d fragments, more than a launch can have", cut.items)
	}
	f, err := g.loadKernel(vectorKernel("pack", entry, cut.vectorBytes))
	if err != nil {
		return 0, err
	}

	// The places and the blocks go up as one table, places first.
	places := packedBlocks(p)
	table, err := g.uploadTable(bytesOf(places), bytesOf(p.Blocks))
	if err != nil {
		return 0, err
	}

	headBytes := p.TokensPerBlock * p.RowBytes
	skippedHeads := uint64(p.FirstHead * headBytes)
	parameters := C.PackParams{
		primary:      C.uint64_t(p.Primary.Address + skippedHeads),
		secondary:    C.uint64_t(p.Secondary.Address + skippedHeads),
		packed:       C.uint64_t(p.Packed.Address),
		places:       C.uint64_t(table),
		blocks:       C.uint64_t(table + uint64(len(places))*C.sizeof_PackedBlock),
		row_bytes:    C.uint64_t(p.RowBytes),
		head_bytes:   C.uint64_t(headBytes),
		block_bytes:  C.uint64_t(p.BlockHeads * headBytes),
		layer_bytes:  C.uint64_t(p.Packed.Size / p.Layers),
		parts:        divisor(cut.parts),
		heads:        divisor(p.Heads),
		layer_blocks: divisor(int64(len(places))),
		items:        C.uint32_t(cut.items),
		team_shift:   ceilLog2(cut.teamThreads),
	}
	size := linear(ceilDiv(cut.items*cut.teamThreads, C.PACK_THREADS), C.PACK_THREADS)
	return g.betweenEvents(func() error { return launch(f, size, g.stream, parameters) })
}

// packingCut says how the kernel shares out a packing. A fragment is one head's tokens in one block.
// Each fragment is cut into parts, and each part is an item that a team of threads moves.
type packingCut struct {
	vectorBytes, teamThreads int64
	// parts counts the items of one fragment, and items those of the whole packing.
	parts, items int64
}

func cutPacking(p device.Packing) packingCut {
	var cut packingCut
	cut.vectorBytes = widestVector(p.Primary.Address | p.Secondary.Address | p.Packed.Address | uint64(p.RowBytes))
	fragmentVectors := min(p.TokensPerBlock, slices.Max(p.Lengths)) * p.RowBytes / cut.vectorBytes
	cut.teamThreads = min(ceilPowerOfTwo(ceilDiv(fragmentVectors, C.PACK_HELD)), C.PACK_THREADS)
	cut.parts = ceilDiv(fragmentVectors, cut.teamThreads*C.PACK_HELD)
	cut.items = int64(len(p.Blocks)) * p.Heads * cut.parts
	return cut
}

// packedBlocks says where the blocks of one layer lie in the packed buffer.
func packedBlocks(p device.Packing) []C.PackedBlock {
	places := make([]C.PackedBlock, 0, int64(len(p.Blocks))/p.Layers)
	var row int64
	for _, length := range p.Lengths {
		for range p.Planes {
			for token := int64(0); token < length; token += p.TokensPerBlock {
				places = append(places, C.PackedBlock{
					first_row: C.uint64_t(row + token),
					length:    C.uint32_t(length),
					tokens:    C.uint32_t(min(p.TokensPerBlock, length-token)),
				})
			}
			row += p.Heads * length
		}
	}
	return places
}
