//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"fmt"
	"math"
	"math/bits"
	"time"

	"scenariorunner/native/device"
)

func (g *gpu) Compact(c device.Compaction, start device.Start) (elapsed time.Duration, err error) {
	cache, err := nativeCache(c)
	if err != nil {
		return 0, err
	}
	err = g.do("run the kernel", func() error {
		switch c.Kernel.Kind {
		case device.Parallel:
			elapsed, err = g.compactParallel(c, cache, start)
		case device.Serial:
			elapsed, err = g.compactSerial(c, cache, start)
		default:
			elapsed, err = g.compactCustom(c, start)
		}
		return err
	})
	return elapsed, err
}

func nativeCache(c device.Compaction) (C.Cache, error) {
	for _, n := range []int64{c.Batch, c.Heads, c.RowBytes, c.TokensPerBlock, c.MaxBlocks, c.Batch * c.Heads} {
		if n < 0 || n > math.MaxInt32 {
			return C.Cache{}, device.Errorf(device.Invalid, "a cache's dimension of %d does not fit the kernels' 31 bits", n)
		}
	}
	if c.Planes != 1 && c.Planes != 2 || bits.OnesCount64(uint64(c.TokensPerBlock)) != 1 || int64(len(c.Kept)) != c.Batch {
		return C.Cache{}, device.Errorf(device.Invalid, "no cache has %d planes, %d tokens a block, and %d lists for %d sequences", c.Planes, c.TokensPerBlock, len(c.Kept), c.Batch)
	}
	return C.Cache{
		primary: C.uint64_t(c.Primary.Address), secondary: C.uint64_t(c.Secondary.Address),
		table: C.uint64_t(c.Table.Address), indices: C.uint64_t(c.Indices.Address), offsets: C.uint64_t(c.Offsets.Address),
		batch: C.uint32_t(c.Batch), heads: C.uint32_t(c.Heads), planes: C.uint32_t(c.Planes),
		row_bytes: C.uint32_t(c.RowBytes), block_shift: log2(c.TokensPerBlock), max_blocks: C.uint32_t(c.MaxBlocks),
	}, nil
}

// log2 rounds up.
func log2(n int64) C.uint32_t { return C.uint32_t(bits.Len64(uint64(n - 1))) }

// vectorBytes is the widest access that the kernels have to which every row is aligned.
func vectorBytes(c device.Compaction) int64 {
	return widestVector(c.Primary.Address | c.Secondary.Address | uint64(c.RowBytes))
}

// widestVector takes the bits of all the addresses and sizes that a vector must divide.
func widestVector(all uint64) int64 {
	switch {
	case all%16 == 0:
		return 16
	case all%4 == 0:
		return 4
	}
	return 1
}

// compactionKernel loads the form of a kernel that suits the rows.
func (g *gpu) compactionKernel(k kernel, c device.Compaction) (function, error) {
	k.entry = fmt.Sprint(k.entry, "_", vectorBytes(c))
	return g.function(k)
}

func nothing() error { return nil }

func (g *gpu) compactSerial(c device.Compaction, cache C.Cache, start device.Start) (time.Duration, error) {
	if c.Batch*c.Heads == 0 {
		return g.time(start, nothing)
	}
	f, err := g.compactionKernel(kernel{"serial", "serial"}, c)
	if err != nil {
		return 0, err
	}
	size := linear(c.Batch*c.Heads, 32)
	size.block[1] = C.SERIAL_ROWS
	return g.time(start, func() error { return launch(f, size, g.stream, cache) })
}
