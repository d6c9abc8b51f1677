//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"math"
	"unsafe"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func (g *gpu) WriteRows(grid device.RowGrid) error {
	return g.do("write a model's rows", func() error {
		parameters, _, err := g.uploadGrid(&grid, nil)
		if err != nil {
			return err
		}
		return g.queueOnRows("write_rows", parameters)
	})
}

func (g *gpu) DigestRows(grid device.RowGrid, digests device.Span) error {
	return g.do("digest rows", func() error {
		parameters, _, err := g.uploadGrid(&grid, nil)
		if err != nil {
			return err
		}
		parameters.digests = C.uint64_t(digests.Address)
		return g.queueOnRows("digest_rows", parameters)
	})
}

func (g *gpu) JudgeRows(grid device.RowGrid, unwritten device.Unwritten, verdicts device.Span) (int64, error) {
	// The counter, which starts at 0, goes up in front of the patterns.
	const counterBytes = 8
	extra := make([]byte, counterBytes)
	for _, p := range unwritten.Patterns {
		if err := host.CheckPattern(p); err != nil {
			return 0, err
		}
		extra = append(extra, bytesOf([]C.Pattern{nativePattern(p)})...)
	}

	var notFine int64
	err := g.do("judge rows", func() error {
		parameters, counter, err := g.uploadGrid(&grid, extra)
		if err != nil {
			return err
		}
		parameters.not_fine = C.uint64_t(counter)
		parameters.digests = C.uint64_t(unwritten.Digests.Address)
		parameters.verdicts = C.uint64_t(verdicts.Address)
		if len(unwritten.Patterns) > 0 {
			parameters.patterns = C.uint64_t(counter + counterBytes)
		}
		if err := g.queueOnRows("judge_rows", parameters); err != nil {
			return err
		}
		// A copy to pageable memory has finished when the call returns.
		return cu.MemcpyDtoHAsync(unsafe.Pointer(&notFine), cu.DevicePtr(counter), counterBytes, g.stream)
	})
	return notFine, err
}

func (g *gpu) TraceRows(
	grid device.RowGrid, least device.RowState, streams []device.Stream, verdicts device.Span,
) error {
	if len(streams) == 0 || grid.Count == 0 {
		return nil
	}
	streamRows := streams[len(streams)-1].End
	searchBlocks := max(1, ceilDiv(streamRows, C.ORIGINS_PER_THREAD*C.BLOCK_THREADS))
	if searchBlocks > math.MaxInt32 {
		return device.Errorf(device.Invalid, "the streams have %d rows, more than a launch can search", streamRows)
	}

	// The hash table is at most half full, and has a start and an origin in each slot.
	const wordBytes = 8
	slots := ceilPowerOfTwo(2 * grid.Count)
	return g.borrow(2*wordBytes*slots, "trace rows", func(table device.Span) error {
		const nothing = 0xff
		if err := cu.MemsetD8Async(pointer(table), nothing, table.Size, g.stream); err != nil {
			return err
		}
		parameters, streamList, err := g.uploadGrid(&grid, bytesOf(streams))
		if err != nil {
			return err
		}
		parameters.verdicts = C.uint64_t(verdicts.Address)
		parameters.least_state = C.uint64_t(least)
		parameters.streams = C.uint64_t(streamList)
		parameters.stream_count = C.uint64_t(len(streams))
		parameters.stream_rows = C.uint64_t(streamRows)
		parameters.starts = C.uint64_t(table.Address)
		parameters.origins = C.uint64_t(table.Address + uint64(wordBytes*slots))
		parameters.slot_mask = C.uint64_t(slots - 1)

		if err := g.queueOnRows("note_starts", parameters); err != nil {
			return err
		}
		if err := queueKernel(g, kernelName{"judge", "find_origins"}, searchBlocks, parameters); err != nil {
			return err
		}
		return g.queueOnRows("confirm_origins", parameters)
	})
}

// uploadGrid uploads a grid's lists together with extra, and gives the address of extra too.
func (g *gpu) uploadGrid(grid *device.RowGrid, extra []byte) (C.JudgeParams, uint64, error) {
	for _, pool := range grid.Pools {
		if pool.Memory == device.Host {
			return C.JudgeParams{}, 0, errHostMemory()
		}
	}
	lists, err := g.uploadLists(
		poolAddresses(grid.Pools), grid.Entries.Bytes(), bytesOf(grid.Runs), bytesOf(grid.Seeds), extra,
	)
	if err != nil {
		return C.JudgeParams{}, 0, err
	}
	// Each thread of a row's team takes a few vectors, which pays for its divisions.
	const bytesPerThread = 4 * widestVectorBytes
	team := min(ceilDiv(grid.RowBytes, bytesPerThread), warpThreads)
	return C.JudgeParams{grid: C.Grid{
		pools:      C.uint64_t(lists[0]),
		entries:    C.uint64_t(lists[1]),
		runs:       C.uint64_t(lists[2]),
		seeds:      C.uint64_t(lists[3]),
		run_count:  C.uint32_t(len(grid.Runs)),
		start:      C.uint64_t(grid.Start),
		blocks:     nativeAxis(grid.Blocks),
		layers:     nativeAxis(grid.Layers),
		planes:     nativeAxis(grid.Planes),
		heads:      nativeAxis(grid.Heads),
		slots:      nativeAxis(grid.Slots),
		row_bytes:  C.uint64_t(grid.RowBytes),
		first:      C.uint64_t(grid.First),
		count:      C.uint64_t(grid.Count),
		team_shift: ceilLog2(team),
	}}, lists[4], nil
}

func nativeAxis(a device.GridAxis) C.GridAxis {
	return C.GridAxis{count: C.uint64_t(a.Count), stride: C.uint64_t(a.Stride)}
}

// queueOnRows queues a kernel with a team of threads for each row of the grid.
func (g *gpu) queueOnRows(entry string, parameters C.JudgeParams) error {
	threads := int64(parameters.grid.count) << parameters.grid.team_shift
	blocks := max(1, ceilDiv(threads, C.BLOCK_THREADS))
	if blocks > math.MaxInt32 {
		return device.Errorf(device.Invalid, "%d rows are more than a launch can take", parameters.grid.count)
	}
	return queueKernel(g, kernelName{"judge", entry}, blocks, parameters)
}
