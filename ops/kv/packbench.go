package kv

import (
	"iter"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/kernel"
)

type packBenchArgs struct {
	Route      ops.Ref[*route]      `arg:"route" is:"written" help:"The rows to move."`
	Buffer     ops.Ref[*ops.Buffer] `arg:"buffer" is:"written" help:"The buffer that kv.pack or kv.unpack would take."`
	Test       direction            `arg:"test" enum:"pack,unpack" help:"The kernel to time."`
	Iterations int64                `arg:"iterations" default:"21" min:"1" max:"1000000" is:"shrinkable" help:"The timed runs, which follow 3 for warming up."`
}

var packBenchOp = &ops.Spec[packBenchArgs, benchResult]{
	Name: "kv.bench_pack",
	Help: "Times kv.pack or kv.unpack by device events, from a cold L2 cache.",
	Notes: "Every run must move all the rows, so a kernel that is wrong once fails with `mismatch`. " +
		"It leaves what that op would, and a later `compare` checks the rest of the target. " +
		"The plain copy goes the same way between the buffer and device memory, of which it borrows as much.",
	Bench: true,
	Run: func(c ops.Call, a packBenchArgs) (_ benchResult, err error) {
		var scratch arena
		defer scratch.releaseInto(&err)
		b, err := newPackBench(c, a, &scratch)
		if err != nil {
			return benchResult{}, err
		}
		medians, err := kernel.TakeTurns(a.Iterations, b.timeCopy, b.timeKernel)
		return newBenchResult(medians, b.rows.Bytes()), err
	},
}

// packBench is a packing that can be run and checked many times.
type packBench struct {
	*packing
	// spare is as large as the buffer. It is the other end of the plain copy, and the check's scratch memory.
	spare device.Span
	// noise overwrites the kernel's destination before each run.
	noise device.Pattern
}

func newPackBench(c ops.Call, a packBenchArgs, scratch *arena) (*packBench, error) {
	p, err := a.Route.Get().packing(c, a.Buffer, a.Test)
	if err != nil {
		return nil, err
	}
	if p.rows.Bytes() == 0 {
		return nil, ops.Errorf(ops.Invalid, "the route has no rows, so there is nothing to time")
	}
	spare, err := scratch.alloc(c, "copy's other end", ops.Uint8, p.rows.Bytes())
	if err != nil {
		return nil, err
	}
	b := &packBench{packing: p, spare: spare.Span, noise: device.Pattern{Kind: device.Seeded, Value: c.Seed()}}
	return b, b.device.Fill(b.spare, b.noise)
}

func (b *packBench) timeCopy() (time.Duration, error) {
	if b.way == unpack {
		return b.device.TimeCopy(b.spare, b.rows.Packed, device.Cold)
	}
	return b.device.TimeCopy(b.rows.Packed, b.spare, device.Cold)
}

// timeKernel runs the kernel once and checks it.
func (b *packBench) timeKernel(round int64) (time.Duration, error) {
	if err := b.spoilDestination(); err != nil {
		return 0, err
	}
	took, err := b.launch(device.Cold)
	if err != nil {
		return 0, err
	}
	return took, b.check(round)
}

// spoilDestination overwrites the bytes that the kernel is to write, so that no run can pass on an earlier run's work.
func (b *packBench) spoilDestination() error {
	if b.way == pack {
		return b.device.Fill(b.rows.Packed, b.noise)
	}
	if err := b.device.Fill(b.spare, b.noise); err != nil {
		return err
	}
	return b.copyRows(unpack)
}

// check compares the buffer with the cache's rows. Either kernel must leave them equal.
func (b *packBench) check(round int64) error {
	if err := b.copyRows(pack); err != nil {
		return err
	}
	elementSize := b.cache.layout.dtype.Size()
	diff, err := b.device.Diff(b.rows.Packed, b.spare, elementSize)
	if err != nil {
		return err
	}
	if diff.Count > 0 {
		return ops.Errorf(ops.Mismatch, "run %d of kv.%s left %d wrong elements, among them the buffer's offset %d",
			round+1, b.way, diff.Count, diff.First[0]*elementSize)
	}
	return nil
}

// copyRows packs the rows into spare, or unpacks them from spare.
// It uses MoveRows, which shares no code with the kernels under test.
func (b *packBench) copyRows(way direction) error {
	moves := movesBySize{}
	pending := 0
	inSpare := b.spare.Address
	for inCache, size := range b.headsInBlocks() {
		move := device.RowMove{To: inSpare, From: inCache}
		if way == unpack {
			move = device.RowMove{To: inCache, From: inSpare}
		}
		moves[size] = append(moves[size], move)
		inSpare += uint64(size)
		pending++
		if pending == fullBatch {
			if err := moves.apply(b.device); err != nil {
				return err
			}
			clear(moves)
			pending = 0
		}
	}
	return moves.apply(b.device)
}

// headsInBlocks yields the address and the size of one head's rows in one block, for all rows in their packed order.
func (b *packBench) headsInBlocks() iter.Seq2[uint64, int64] {
	l := b.cache.layout
	rows := b.rows
	batch := int64(len(rows.Lengths))
	return func(yield func(uint64, int64) bool) {
		unread := rows.Blocks
		for laneIndex := range rows.Layers * batch * rows.Planes {
			length := rows.Lengths[laneIndex/rows.Planes%batch]
			blocks := unread[:l.blocksFor(length)]
			unread = unread[len(blocks):]
			for head := rows.FirstHead; head < rows.FirstHead+rows.Heads; head++ {
				for i, block := range blocks {
					tokens := min(l.tokensPerBlock, length-int64(i)*l.tokensPerBlock)
					if !yield(b.cache.pools.address(l, entry(block), head, 0), tokens*l.rowBytes()) {
						return
					}
				}
			}
		}
	}
}
