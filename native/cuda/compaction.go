//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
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
	all := c.Primary.Address | c.Secondary.Address | uint64(c.RowBytes)
	switch {
	case all%16 == 0:
		return 16
	case all%4 == 0:
		return 4
	}
	return 1
}

func (g *gpu) compactionKernel(file string, c device.Compaction) (function, error) {
	return g.function(kernel{file, fmt.Sprint(file, "_", vectorBytes(c))})
}

func nothing() error { return nil }

func (g *gpu) compactSerial(c device.Compaction, cache C.Cache, start device.Start) (time.Duration, error) {
	if c.Batch*c.Heads == 0 {
		return g.time(start, nothing)
	}
	f, err := g.compactionKernel("serial", c)
	if err != nil {
		return 0, err
	}
	size := linear(c.Batch*c.Heads, 32)
	size.block[1] = C.SERIAL_ROWS
	return g.time(start, func() error { return launch(f, size, g.stream, cache) })
}

func (g *gpu) compactParallel(c device.Compaction, cache C.Cache, start device.Start) (elapsed time.Duration, err error) {
	if c.Bytes() == 0 {
		return g.time(start, nothing)
	}
	f, err := g.compactionKernel("parallel", c)
	if err != nil {
		return 0, err
	}
	p, blocks := plan(c, cache)
	if blocks > math.MaxInt32 {
		return 0, device.Errorf(device.Invalid, "the selection makes %d chunks, more than a launch can have", blocks)
	}
	queue := func() error { return launch(f, linear(blocks, C.PARALLEL_THREADS), g.stream, p) }
	switch p.mode {
	case C.MODE_SINGLE:
		return g.time(start, queue)
	case C.MODE_ORDERED:
		if err := g.armSignals(&p, blocks); err != nil {
			return 0, err
		}
		return g.time(start, queue)
	}
	err = g.borrow(c.Bytes(), "stage the rows of lists that are not increasing", func(staging device.Span) error {
		p.staging = C.uint64_t(staging.Address)
		elapsed, err = g.time(start, func() error {
			if err := queue(); err != nil {
				return err
			}
			p.mode = C.MODE_FROM_STAGING
			return queue()
		})
		return err
	})
	return elapsed, err
}

// plan cuts a compaction that keeps something into blocks, as the kernel's locate numbers them.
func plan(c device.Compaction, cache C.Cache) (p C.ParallelParams, blocks int64) {
	vectors := c.RowBytes / vectorBytes(c)
	sliceVectors := min(int64(1)<<log2(vectors), 32)
	slicesPerRow := ceilDiv(vectors, sliceVectors)
	rows := min(C.PARALLEL_VECTORS/sliceVectors, C.PARALLEL_ROWS)
	p = C.ParallelParams{cache: cache, chunk_shift: log2(rows), slice_shift: log2(sliceVectors), slices: C.uint32_t(slicesPerRow)}

	longest := int64(slices.Max(c.Kept))
	chunks := c.Bytes()/(c.Heads*c.Planes*c.RowBytes)/rows + c.Batch
	if int64(slices.Min(c.Kept)) == longest {
		p.kept, chunks = C.uint32_t(longest), c.Batch*ceilDiv(longest, rows)
	}
	switch {
	case longest <= rows:
		p.mode, chunks = C.MODE_SINGLE, c.Batch
	case c.Increasing:
		p.mode = C.MODE_ORDERED
	default:
		p.mode = C.MODE_TO_STAGING
	}
	return p, chunks * c.Heads * c.Planes * slicesPerRow
}

// signals is the parallel kernel's ticket counter and flags. Each launch raises
// its flags to a new epoch, so that nothing has to be cleared between launches.
type signals struct {
	words device.Span
	epoch uint32
}

func (g *gpu) armSignals(p *C.ParallelParams, blocks int64) (err error) {
	const counterBytes = 256 // The counter has its cache line to itself.
	s := &g.signals
	if size := counterBytes + 4*blocks; size > s.words.Size || s.epoch == math.MaxUint32 {
		old := s.words
		*s = signals{}
		if err := g.Free(old); err != nil {
			return err
		}
		if s.words, err = g.allocZeros(size); err != nil {
			return err
		}
	}
	s.epoch++
	p.ticket, p.flags, p.epoch = C.uint64_t(s.words.Address), C.uint64_t(s.words.Address+counterBytes), C.uint32_t(s.epoch)
	return nil
}
