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

func (g *gpu) compactParallel(c device.Compaction, start device.Start) (time.Duration, error) {
	if c.Bytes() == 0 {
		return g.measure(start, queueNothing)
	}
	cache, err := g.nativeCache(c)
	if err != nil {
		return 0, err
	}
	l := planParallel(c, cache)
	if l.blocks > math.MaxInt32 {
		return 0, device.Errorf(device.Invalid, "the selection makes %d chunks, more than a launch can have", l.blocks)
	}
	f, err := g.loadKernel(vectorKernel("parallel", l.entry, vectorBytes(c)))
	if err != nil {
		return 0, err
	}
	switch l.parameters.mode {
	case C.MODE_TO_STAGING:
		return g.compactStaged(f, l, c.Bytes(), start)
	case C.MODE_ORDERED:
		if err := g.armSignals(&l); err != nil {
			return 0, err
		}
	}
	return g.measure(start, func() error { return launch(f, l.geometry(), g.stream, l.parameters) })
}

// compactStaged launches twice: once to read all kept rows into a staging buffer, and once to write them from it.
func (g *gpu) compactStaged(f function, l parallelLaunch, keptBytes int64, start device.Start) (time.Duration, error) {
	var elapsed time.Duration
	err := g.borrow(keptBytes, "stage the rows of lists that are not increasing", func(staging device.Span) error {
		read := l.parameters
		read.staging = C.uint64_t(staging.Address)
		write := read
		write.mode = C.MODE_FROM_STAGING

		var err error
		elapsed, err = g.measure(start, func() error {
			if err := launch(f, l.geometry(), g.stream, read); err != nil {
				return err
			}
			return launch(f, l.geometry(), g.stream, write)
		})
		return err
	})
	return elapsed, err
}

// parallelLaunch is a launch of a kernel in parallel.cu.
type parallelLaunch struct {
	entry      string
	parameters C.ParallelParams
	blocks     int64
	threads    [3]uint32
}

func (l *parallelLaunch) geometry() geometry {
	return geometry{grid: [3]uint32{uint32(l.blocks), 1, 1}, block: l.threads}
}

// planParallel cuts a compaction that keeps at least one row into blocks, as the kernels number them.
func planParallel(c device.Compaction, cache C.Cache) parallelLaunch {
	// A row is cut into slices, and a list into chunks of as many rows as a block can hold a slice of in its registers.
	heldVectors := int64(C.PARALLEL_HELD_NARROW)
	if vectorBytes(c) == widestVectorBytes {
		heldVectors = C.PARALLEL_HELD_WIDE
	}
	rowVectors := c.RowBytes / vectorBytes(c)
	sliceVectors := int64(warpThreads)
	if rowVectors%warpThreads != 0 {
		// Other rows are cut into equal slices of up to twice that, since a short last slice would waste its block.
		sliceVectors = ceilDiv(rowVectors, ceilDiv(rowVectors, 2*warpThreads))
	}
	slicesPerRow := ceilDiv(rowVectors, sliceVectors)
	chunkRows := min(C.PARALLEL_THREADS*heldVectors/sliceVectors, C.PARALLEL_THREADS)
	// A multiple of 8 rows seldom ends within a cache line.
	chunkRows -= chunkRows % 8
	lastSliceVectors := rowVectors - (slicesPerRow-1)*sliceVectors
	parameters := C.ParallelParams{
		cache:            cache,
		chunk_rows:       divisor(chunkRows),
		slice_vectors:    C.uint32_t(sliceVectors),
		slice_scale:      C.uint32_t(ceilDiv(1<<C.SLICE_SCALE_SHIFT, sliceVectors)),
		last_slice_scale: C.uint32_t(ceilDiv(1<<C.SLICE_SCALE_SHIFT, lastSliceVectors)),
		slices:           divisor(slicesPerRow),
		heads:            divisor(c.Heads),
		batch:            divisor(c.Batch),
	}
	longest := int64(slices.Max(c.Kept))
	if int64(slices.Min(c.Kept)) == longest {
		parameters.kept = C.uint32_t(longest)
	}

	// For short lists a thread for each vector is quickest, until blocks that large have to queue for the GPU.
	shortBlocks := c.Batch * c.Heads * slicesPerRow
	if threads := longest * sliceVectors; longest <= 32 && (threads <= 512 || threads <= 1024 && shortBlocks <= 256) {
		parameters.mode = C.MODE_SINGLE
		return parallelLaunch{
			entry:      "short",
			parameters: parameters,
			blocks:     shortBlocks,
			threads:    [3]uint32{uint32(sliceVectors), uint32(longest), 1},
		}
	}

	switch {
	case longest <= chunkRows:
		parameters.mode = C.MODE_SINGLE
	case c.Increasing:
		parameters.mode = C.MODE_ORDERED
	default:
		parameters.mode = C.MODE_TO_STAGING
	}

	// Giving every sequence as many chunks as the longest is faster, unless most of the chunks would be empty.
	keptTokens := c.Bytes() / (c.Heads * c.Planes * c.RowBytes)
	chunks := keptTokens/chunkRows + c.Batch
	equalChunks := c.Batch * ceilDiv(longest, chunkRows)
	if equalChunks <= 2*chunks {
		parameters.equal_tickets = 1
		chunks = equalChunks
	}
	entry := "parallel"
	if vectorBytes(c) == widestVectorBytes && rowVectors <= C.PARALLEL_HELD_SLIM {
		entry = "slim"
	}
	return parallelLaunch{
		entry:      entry,
		parameters: parameters,
		blocks:     chunks * c.Heads * c.Planes * slicesPerRow,
		threads:    [3]uint32{C.PARALLEL_THREADS, 1, 1},
	}
}

// parallelSignals is the parallel kernel's ticket counter and flags. Each launch raises
// its flags to a new epoch, so that nothing has to be cleared between launches.
type parallelSignals struct {
	words device.Span
	epoch uint32
}

// armSignals gives a launch the ticket counter, a flag for each block, and a new epoch.
func (g *gpu) armSignals(l *parallelLaunch) error {
	const counterBytes = 256 // The counter has its cache line to itself.
	s := &g.signals

	// Start again from zeros if there are too few flags, or the epochs have run out.
	size := counterBytes + 4*l.blocks
	if size > s.words.Size || s.epoch == math.MaxUint32 {
		old := s.words
		*s = parallelSignals{}
		if err := g.Free(old); err != nil {
			return err
		}
		words, err := g.allocZeros(size)
		if err != nil {
			return err
		}
		s.words = words
	}

	s.epoch++
	l.parameters.ticket = C.uint64_t(s.words.Address)
	l.parameters.flags = C.uint64_t(s.words.Address + counterBytes)
	l.parameters.epoch = C.uint32_t(s.epoch)
	return nil
}
