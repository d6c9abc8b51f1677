package kv

import (
	"iter"

	"scenariorunner/native/device"
)

// gridVerdicts is the verdicts on a grid's rows, on the host.
type gridVerdicts struct {
	grid   *device.RowGrid
	blocks []device.GridBlock
	all    []device.Verdict
}

// wrongRun is consecutive tokens of one head whose rows are wrong in the same way.
// If the rows were traced, their origins are consecutive tokens too.
// It starts at a slot of a block, and may go on through the next blocks of the grid.
type wrongRun struct {
	// head counts through all layers and planes of a block.
	block, head, slot, count int64
	// verdict is the first row's.
	verdict device.Verdict
}

// indexOf gives the index of the verdict on a slot. It may lie outside the rows of the grid.
func (v gridVerdicts) indexOf(block, head, slot int64) int64 {
	return block*v.grid.RowsPerBlock() + head*v.grid.Slots.Count + slot - v.grid.First
}

// indexIn gives the index of the verdict on a run's row.
func (v gridVerdicts) indexIn(run wrongRun, row int64) int64 {
	slots := v.grid.Slots.Count
	return v.indexOf(run.block+(run.slot+row)/slots, run.head, (run.slot+row)%slots)
}

// excuseRowsBeforeWindows lets the rows before a window, in its first block, hold anything.
// Attention never reads them, and serving stacks send whole blocks.
func (v gridVerdicts) excuseRowsBeforeWindows() {
	heads := v.grid.RowsPerBlock() / v.grid.Slots.Count
	for number, block := range v.blocks {
		for slot := range min(int64(block.Required)-block.Token, v.grid.Slots.Count) {
			for head := range heads {
				if index := v.indexOf(int64(number), head, slot); index >= 0 && index < v.grid.Count {
					v.all[index] = device.Verdict(device.RowFine)
				}
			}
		}
	}
}

// wrongRuns yields the rows that are not fine. It follows one head through all the blocks before it takes
// the next, which gives long runs even if a block has one token. That matters, since each run costs the report time.
func (v gridVerdicts) wrongRuns() iter.Seq[wrongRun] {
	return func(yield func(wrongRun) bool) {
		for head := range v.grid.RowsPerBlock() / v.grid.Slots.Count {
			if !v.wrongRunsOfHead(head, yield) {
				return
			}
		}
	}
}

func (v gridVerdicts) wrongRunsOfHead(head int64, yield func(wrongRun) bool) bool {
	slots, rowsPerBlock := v.grid.Slots.Count, v.grid.RowsPerBlock()
	var run wrongRun
	// next is the verdict that would continue the run. A traced verdict has its origin's token
	// in the low bits, so step is 1 in a traced run, and 0 in any other.
	var next, step device.Verdict
	// endRun yields the run if it is wrong, and reports whether to go on.
	endRun := func() bool { return run.count == 0 || run.verdict.State() == device.RowFine || yield(run) }

	first := v.indexOf(0, head, 0)
	for block := range int64(len(v.blocks)) {
		goesOn := block > 0 && v.follows(block) && run.verdict.State() != device.RowStray
		for index := max(first, 0); index < min(first+slots, v.grid.Count); index++ {
			verdict := v.all[index]
			if !goesOn || verdict != next {
				if !endRun() {
					return false
				}
				run = wrongRun{block: block, head: head, slot: index - first, verdict: verdict}
				step = 0
				if _, _, traced := verdict.Origin(); traced {
					step = 1
				}
			}
			run.count++
			next = verdict + step
			goesOn = true
		}
		first += rowsPerBlock
	}
	return endRun()
}

// follows reports whether a block has the tokens after those of the block before it.
func (v gridVerdicts) follows(block int64) bool {
	b := &v.blocks[block]
	return b.End > 0 && b.GridRun == v.blocks[block-1].GridRun
}
