//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"fmt"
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

func (g *gpu) movePacking(entry string, p device.Packing, start device.Start) (elapsed time.Duration, err error) {
	if err := p.Check(); err != nil || p.Packed.Size == 0 {
		return 0, err
	}
	err = g.do(entry+" the rows", func() error {
		// A GPU that another process used last takes about 150 µs to switch.
		// The lead-in goes first, so that the host's work overlaps that.
		cycles := C.uint64_t(shortLeadCycles)
		if start == device.Cold {
			cycles = leadCycles
		}
		if err := g.leadIn(start, cycles); err != nil {
			return err
		}
		elapsed, err = g.launchPacking(entry, p)
		return err
	})
	return elapsed, err
}

func (g *gpu) launchPacking(entry string, p device.Packing) (time.Duration, error) {
	vector := widestVector(p.Primary.Address | p.Secondary.Address | p.Packed.Address | uint64(p.RowBytes))
	vectors := min(p.TokensPerBlock, slices.Max(p.Lengths)) * p.RowBytes / vector
	team := min(int64(1)<<log2(ceilDiv(vectors, C.PACK_HELD)), C.PACK_THREADS)
	parts := ceilDiv(vectors, team*C.PACK_HELD)
	items := int64(len(p.Blocks)) * p.Heads * parts
	if items > math.MaxInt32 {
		return 0, device.Errorf(device.Invalid, "the rows make %d fragments, more than a launch can have", items)
	}
	f, err := g.function(kernel{"pack", fmt.Sprint(entry, "_", vector)})
	if err != nil {
		return 0, err
	}
	places := packedBlocks(p)
	list, err := g.uploadTable(bytesOf(places), bytesOf(p.Blocks))
	if err != nil {
		return 0, err
	}
	headBytes := p.TokensPerBlock * p.RowBytes
	skipped := uint64(p.FirstHead * headBytes)
	parameters := C.PackParams{
		primary: C.uint64_t(p.Primary.Address + skipped), secondary: C.uint64_t(p.Secondary.Address + skipped), packed: C.uint64_t(p.Packed.Address),
		places: C.uint64_t(list), blocks: C.uint64_t(list + uint64(len(places))*C.sizeof_PackedBlock),
		row_bytes: C.uint64_t(p.RowBytes), head_bytes: C.uint64_t(headBytes), block_bytes: C.uint64_t(p.BlockHeads * headBytes),
		layer_bytes: C.uint64_t(p.Packed.Size / p.Layers),
		parts:       divisor(parts), heads: divisor(p.Heads), layer_blocks: divisor(int64(len(places))),
		items: C.uint32_t(items), team_shift: log2(team),
	}
	return g.betweenEvents(func() error {
		return launch(f, linear(ceilDiv(items*team, C.PACK_THREADS), C.PACK_THREADS), g.stream, parameters)
	})
}

// packedBlocks says where the blocks of one layer lie in the packed buffer.
func packedBlocks(p device.Packing) []C.PackedBlock {
	places := make([]C.PackedBlock, 0, int64(len(p.Blocks))/p.Layers)
	var row int64
	for _, length := range p.Lengths {
		for range p.Planes {
			for token := int64(0); token < length; token += p.TokensPerBlock {
				places = append(places, C.PackedBlock{
					first_row: C.uint64_t(row + token), length: C.uint32_t(length), tokens: C.uint32_t(min(p.TokensPerBlock, length-token)),
				})
			}
			row += p.Heads * length
		}
	}
	return places
}
