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

func (g *gpu) CompactPipelined(c device.Compaction, start device.Start) (time.Duration, error) {
	if err := checkDimensions(c); err != nil {
		return 0, err
	}
	return g.doTimed("run the kernel", func() (time.Duration, error) { return g.compactPipelined(c, start) })
}

func (g *gpu) compactPipelined(c device.Compaction, start device.Start) (time.Duration, error) {
	if g.capability < 80 {
		return 0, device.Errorf(device.Unsupported,
			"the pipelined kernel needs a GPU of compute capability 8.0 or later")
	}
	lists := c.Batch * c.Heads
	if lists == 0 {
		return g.measure(start, queueNothing)
	}
	name, width := pipelinedKernel(c)
	f, err := g.loadKernel(name)
	if err != nil {
		return 0, err
	}

	// A block takes a list. Its shared memory holds two buffers, each of keys and of values.
	const buffers, planes = 2, 2
	size := linear(lists, width)
	size.block[1] = C.SERIAL_ROWS
	size.shared = uint32(buffers * planes * C.SERIAL_ROWS * width * vectorBytes(c))
	if err := f.allowShared(int32(size.shared)); err != nil {
		return 0, err
	}
	cache, err := g.nativeCache(c)
	if err != nil {
		return 0, err
	}
	return g.measure(start, func() error { return launch(f, size, g.stream, cache) })
}

// pipelinedKernel picks the form of the kernel for a cache. width is how many vectors of a row it takes at a time.
func pipelinedKernel(c device.Compaction) (name kernelName, width int64) {
	vector := vectorBytes(c)
	usualRow := c.RowBytes == 128 || c.RowBytes == 256 || c.RowBytes == 512
	usualBlock := slices.Contains([]int64{16, 32, 64, 128}, c.TokensPerBlock) && c.Strides.Block <= math.MaxUint32
	if vector == widestVectorBytes && usualRow && usualBlock && !c.OneTable {
		// The usual sizes are compiled in.
		entry := fmt.Sprintf("fixed_%d_%d", c.RowBytes, c.TokensPerBlock)
		return kernelName{"pipelined", entry}, c.RowBytes / vector
	}
	return vectorKernel("pipelined", "any", vector), C.PIPELINED_WIDTH
}
