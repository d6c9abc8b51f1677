//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"time"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func (g *gpu) Copy(to, from device.Span) error {
	if err := checkCopy(to, from); err != nil {
		return err
	}
	if to.Size == 0 || to.Address == from.Address {
		return nil
	}
	if to.Memory == device.Host {
		if err := host.Commit(to); err != nil {
			return err
		}
	}
	if to.Memory.OnHost() && from.Memory.OnHost() {
		copy(host.Bytes(to), host.Bytes(from))
		return nil
	}
	distance := max(to.Address, from.Address) - min(to.Address, from.Address)
	if distance < uint64(to.Size) {
		return g.copyOverlapping(to, from)
	}
	return g.do("copy", func() error { return g.queueCopy(to, from) })
}

func (g *gpu) TimeCopy(to, from device.Span, start device.Start) (time.Duration, error) {
	if err := checkCopy(to, from); err != nil {
		return 0, err
	}
	return g.doTimed("time a copy", func() (time.Duration, error) {
		return g.measure(start, func() error { return g.queueCopy(to, from) })
	})
}

func checkCopy(to, from device.Span) error {
	if to.Size != from.Size {
		return device.Errorf(device.Invalid, "copy of %d bytes to %d", from.Size, to.Size)
	}
	return nil
}

func (g *gpu) queueCopy(to, from device.Span) error {
	return cu.MemcpyAsync(pointer(to), pointer(from), from.Size, g.stream)
}

// copyOverlapping copies through a buffer, a part at a time.
func (g *gpu) copyOverlapping(to, from device.Span) error {
	return g.borrow(min(to.Size, 1<<20), "copy between overlapping buffers", func(buffer device.Span) error {
		for done := int64(0); done < to.Size; done += buffer.Size {
			size := min(buffer.Size, to.Size-done)
			offset := done
			if to.Address > from.Address {
				// Work backwards, so that no byte is overwritten before it is read.
				offset = to.Size - done - size
			}
			if err := g.queueCopy(buffer, from.Slice(offset, size)); err != nil {
				return err
			}
			if err := g.queueCopy(to.Slice(offset, size), buffer.Slice(0, size)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (g *gpu) MoveRows(moves []device.RowMove, run device.RowRun) error {
	if run.RowBytes < 0 || run.Rows < 0 {
		return device.Errorf(device.Invalid, "a run of %d rows of %d bytes", run.Rows, run.RowBytes)
	}
	if len(moves) == 0 || run.Rows == 0 {
		return nil
	}
	count := int64(len(moves))
	return g.do("move rows", func() error {
		list, err := g.uploadList(bytesOf(moves))
		if err != nil {
			return err
		}
		parameters := C.MoveParams{
			moves:       C.uint64_t(list),
			count:       C.uint64_t(count),
			row_bytes:   C.uint64_t(run.RowBytes),
			rows:        C.uint64_t(run.Rows),
			to_stride:   C.uint64_t(run.ToStride),
			from_stride: C.uint64_t(run.FromStride),
		}
		return queueKernel(g, kernelName{"rows", "move_rows"}, g.blocksFor(C.ROW_THREADS*count*run.Rows), parameters)
	})
}

func (g *gpu) GatherRows(gather device.RowGather) error {
	if len(gather.Lists) == 0 {
		return nil
	}
	rows := gather.Lists[len(gather.Lists)-1].End
	return g.do("gather rows", func() error {
		lists, err := g.uploadLists(
			poolAddresses(gather.To), poolAddresses(gather.From), bytesOf(gather.Blocks), bytesOf(gather.Lists),
		)
		if err != nil {
			return err
		}
		parameters := C.GatherParams{
			to:               C.uint64_t(lists[0]),
			from:             C.uint64_t(lists[1]),
			blocks:           C.uint64_t(lists[2]),
			lists:            C.uint64_t(lists[3]),
			indices:          C.uint64_t(gather.Indices.Address),
			list_count:       C.uint64_t(len(gather.Lists)),
			rows:             C.uint64_t(rows),
			row_bytes:        C.uint64_t(gather.RowBytes),
			tokens_per_block: C.uint64_t(gather.TokensPerBlock),
			token_stride:     C.uint64_t(gather.TokenStride),
		}
		return queueKernel(g, kernelName{"rows", "gather_rows"}, g.blocksFor(C.ROW_THREADS*rows), parameters)
	})
}
