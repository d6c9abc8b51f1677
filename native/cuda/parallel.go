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

func (g *gpu) compactParallel(c device.Compaction, cache C.Cache, start device.Start) (elapsed time.Duration, err error) {
	if c.Bytes() == 0 {
		return g.time(start, nothing)
	}
	entry, p, blocks, threads := plan(c, cache)
	if blocks > math.MaxInt32 {
		return 0, device.Errorf(device.Invalid, "the selection makes %d chunks, more than a launch can have", blocks)
	}
	f, err := g.compactionKernel(kernel{"parallel", entry}, c)
	if err != nil {
		return 0, err
	}
	size := geometry{grid: [3]uint32{uint32(blocks), 1, 1}, block: threads}
	queue := func() error { return launch(f, size, g.stream, p) }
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

// plan cuts a compaction that keeps something into blocks, as the kernels number them.
func plan(c device.Compaction, cache C.Cache) (entry string, p C.ParallelParams, blocks int64, threads [3]uint32) {
	held := int64(C.PARALLEL_HELD_NARROW)
	if vectorBytes(c) == 16 {
		held = C.PARALLEL_HELD_WIDE
	}
	vectors := c.RowBytes / vectorBytes(c)
	sliceVectors := min(int64(1)<<log2(vectors), 32)
	slicesPerRow := ceilDiv(vectors, sliceVectors)
	rows := min(C.PARALLEL_THREADS*held/sliceVectors, C.PARALLEL_THREADS)
	p = C.ParallelParams{
		cache: cache, chunk_shift: log2(rows), slice_shift: log2(sliceVectors),
		slices: divisor(slicesPerRow), heads: divisor(c.Heads), batch: divisor(c.Batch),
	}

	longest := int64(slices.Max(c.Kept))
	if int64(slices.Min(c.Kept)) == longest {
		p.kept = C.uint32_t(longest)
	}
	// A thread for each vector is quickest, until blocks that large have to queue for the GPU.
	lists := c.Batch * c.Heads * slicesPerRow
	switch {
	case longest <= 32 && (longest*sliceVectors <= 512 || lists <= 256):
		p.mode = C.MODE_SINGLE
		return "short", p, lists, [3]uint32{uint32(sliceVectors), uint32(longest), 1}
	case longest <= rows:
		p.mode = C.MODE_SINGLE
	case c.Increasing:
		p.mode = C.MODE_ORDERED
	default:
		p.mode = C.MODE_TO_STAGING
	}

	// Level tickets are faster, unless most of them would be for nothing.
	total := c.Bytes() / (c.Heads * c.Planes * c.RowBytes)
	chunks := total/rows + c.Batch
	if level := c.Batch * ceilDiv(longest, rows); level <= 2*chunks {
		p.level, chunks = 1, level
	}
	return "parallel", p, chunks * c.Heads * c.Planes * slicesPerRow, [3]uint32{C.PARALLEL_THREADS, 1, 1}
}

func divisor(n int64) C.Divisor {
	return C.Divisor{inverse: C.uint64_t(math.MaxUint64 / uint64(n)), value: C.uint32_t(n)}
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
