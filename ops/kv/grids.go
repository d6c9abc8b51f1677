package kv

import (
	"iter"
	"math"

	"scenariorunner/native/device"
)

// blockRun is a list of blocks that hold consecutive tokens of one lane (a row of the block table), or no token.
type blockRun struct {
	// GridRun gets its FirstBlock when the run joins a grid.
	device.GridRun
	entries []entry
}

// everySlot, as [device.GridRun.Checked], judges all slots that hold no token.
const everySlot = math.MaxUint32

// unusedBlocks yields the blocks that are not in the set. Each run reuses the memory of the previous run.
func (p *gridPart) unusedBlocks(used *blockSet) iter.Seq[blockRun] {
	const blocksPerRun = 1 << 14
	return func(yield func(blockRun) bool) {
		run := blockRun{GridRun: device.GridRun{Checked: everySlot}}
		for pool, count := range p.blocks {
			for first := int64(0); first < count; first += blocksPerRun {
				run.entries = used.appendMissing(run.entries[:0], pool, first, min(first+blocksPerRun, count))
				if !yield(run) {
					return
				}
			}
		}
	}
}

// mostGridRows bounds the rows of one call of a device, and so the memory that their verdicts take.
const mostGridRows = 1 << 22

// grids packs runs of the part's blocks into grids of at most mostGridRows rows.
// Each grid reuses the memory of the previous grid.
func (p *gridPart) grids(runs iter.Seq[blockRun]) iter.Seq[device.RowGrid] {
	blocksPerGrid := int(min(max(1, mostGridRows/p.shape.RowsPerBlock()), fullBatch))
	return func(yield func(device.RowGrid) bool) {
		grid := p.shape
		grid.Entries = make(device.Entries, 0, min(int64(blocksPerGrid), p.blocks[0]+p.blocks[1]))
		flush := func() bool {
			rows := int64(len(grid.Entries)) * grid.RowsPerBlock()
			for grid.First = 0; grid.First < rows; grid.First += mostGridRows {
				grid.Count = min(mostGridRows, rows-grid.First)
				if !yield(grid) {
					return false
				}
			}
			grid.Entries = grid.Entries[:0]
			grid.Runs = grid.Runs[:0]
			return true
		}
		for run := range runs {
			for len(run.entries) > 0 {
				run = addToGrid(&grid, run, blocksPerGrid-len(grid.Entries))
				if len(grid.Entries) == blocksPerGrid && !flush() {
					return
				}
			}
		}
		flush()
	}
}

// addToGrid moves blocks from the start of a run to a grid, no more than `most`, and gives the rest of the run.
func addToGrid(grid *device.RowGrid, run blockRun, most int) blockRun {
	count := min(len(run.entries), most)
	run.FirstBlock = uint32(len(grid.Entries))
	grid.Runs = append(grid.Runs, run.GridRun)
	grid.Entries = append(grid.Entries, deviceEntries(run.entries[:count])...)

	run.entries = run.entries[count:]
	// Blocks without tokens all count their slots from 0, which keeps the numbers within 32 bits.
	if run.End > 0 {
		run.FirstToken += uint32(int64(count) * grid.Slots.Count)
	}
	return run
}
