//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"math"
	"time"

	"scenariorunner/native/device"
)

func (g *gpu) Compact(c device.Compaction, start device.Start) (time.Duration, error) {
	if err := checkDimensions(c); err != nil {
		return 0, err
	}
	return g.doTimed("run the kernel", func() (time.Duration, error) {
		switch c.Kernel.Kind {
		case device.Parallel:
			return g.compactParallel(c, start)
		case device.Serial:
			return g.compactSerial(c, start)
		default:
			return g.compactCustom(c, start)
		}
	})
}

// checkDimensions refuses a cache that the kernels cannot address.
func checkDimensions(c device.Compaction) error {
	for _, n := range []int64{c.Batch, c.Heads, c.RowBytes, c.TokensPerBlock, c.MaxBlocks, c.Batch * c.Heads} {
		if n < 0 || n > math.MaxInt32 {
			return device.Errorf(device.Invalid, "a cache's dimension of %d does not fit the kernels' 31 bits", n)
		}
	}
	planesValid := c.Planes == 1 || c.Planes == 2
	layersValid := c.Layers > 0 && c.Batch%c.Layers == 0
	if !planesValid || !layersValid || c.TokensPerBlock < 1 || int64(len(c.Kept)) != c.Batch {
		return device.Errorf(device.Invalid,
			"no cache has %d layers, %d planes, %d tokens a block, and %d lists for %d sequences",
			c.Layers, c.Planes, c.TokensPerBlock, len(c.Kept), c.Batch)
	}
	return nil
}

// nativeCache converts a compaction that checkDimensions has passed, and that has at least one sequence.
func (g *gpu) nativeCache(c device.Compaction) (C.Cache, error) {
	pools, err := g.uploadTables(separatePools(&c.Addressing))
	if err != nil {
		return C.Cache{}, err
	}
	seqs := c.Batch / c.Layers
	cache := C.Cache{
		addressing:     nativeAddressing(&c.Addressing, pools[0]),
		table:          C.uint64_t(c.Table.Address),
		indices:        C.uint64_t(c.Indices.Address),
		offsets:        C.uint64_t(c.Offsets.Address),
		seq_entries:    C.uint32_t(c.MaxBlocks),
		batch:          C.uint32_t(c.Batch),
		heads:          C.uint32_t(c.Heads),
		planes:         C.uint32_t(c.Planes),
		row_bytes:      C.uint32_t(c.RowBytes),
		seqs_per_layer: divisor(seqs),
	}
	if !c.OneTable {
		cache.plane_entries = C.uint32_t(c.MaxBlocks)
		cache.seq_entries = C.uint32_t(c.Planes * c.MaxBlocks)
		cache.layer_entries = C.uint32_t(seqs * c.Planes * c.MaxBlocks)
	}
	return cache, nil
}

// vectorBytes gives the size of the widest vector to which every row is aligned.
func vectorBytes(c device.Compaction) int64 {
	return widestVector(c.AlignmentBits() | uint64(c.RowBytes))
}

func (g *gpu) compactSerial(c device.Compaction, start device.Start) (time.Duration, error) {
	lists := c.Batch * c.Heads
	if lists == 0 {
		return g.measure(start, queueNothing)
	}
	f, err := g.loadKernel(vectorKernel("serial", "serial", vectorBytes(c)))
	if err != nil {
		return 0, err
	}
	// A block takes a list, with a warp for each row that it holds.
	size := linear(lists, warpThreads)
	size.block[1] = C.SERIAL_ROWS
	cache, err := g.nativeCache(c)
	if err != nil {
		return 0, err
	}
	return g.measure(start, func() error { return launch(f, size, g.stream, cache) })
}
