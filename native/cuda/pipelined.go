//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"fmt"
	"slices"
	"time"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
)

func (g *gpu) CompactPipelined(c device.Compaction, start device.Start) (elapsed time.Duration, err error) {
	cache, err := nativeCache(c)
	if err != nil {
		return 0, err
	}
	err = g.do("run the kernel", func() error {
		elapsed, err = g.compactPipelined(c, cache, start)
		return err
	})
	return elapsed, err
}

func (g *gpu) compactPipelined(c device.Compaction, cache C.Cache, start device.Start) (time.Duration, error) {
	major, err := g.device.Attribute(cu.ComputeCapabilityMajor)
	switch {
	case err != nil:
		return 0, err
	case major < 8:
		return 0, device.Errorf(device.Unsupported, "the pipelined kernel needs a GPU of compute capability 8.0 or later")
	case c.Batch*c.Heads == 0:
		return g.time(start, nothing)
	}
	vector, width := vectorBytes(c), int64(C.PIPELINED_WIDTH)
	entry := fmt.Sprint("any_", vector)
	if vector == 16 && slices.Contains([]int64{128, 256, 512}, c.RowBytes) && 16 <= c.TokensPerBlock && c.TokensPerBlock <= 128 {
		entry, width = fmt.Sprintf("fixed_%d_%d", c.RowBytes, cache.block_shift), c.RowBytes/vector
	}
	f, err := g.function(kernel{"pipelined", entry})
	if err != nil {
		return 0, err
	}
	size := linear(c.Batch*c.Heads, width)
	// Two buffers of keys and values.
	size.block[1], size.shared = C.SERIAL_ROWS, uint32(2*2*C.SERIAL_ROWS*width*vector)
	if err := f.allowShared(int32(size.shared)); err != nil {
		return 0, err
	}
	return g.time(start, func() error { return launch(f, size, g.stream, cache) })
}
