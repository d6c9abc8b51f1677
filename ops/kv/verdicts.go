package kv

import (
	"iter"

	"scenariorunner/native/device"
)

// gridVerdicts is the verdicts on a grid's rows, on the host.
type gridVerdicts struct {
	grid *device.RowGrid
	all  []device.Verdict
}

// wrongRun is rows of consecutive tokens of one head that have one verdict, or that hold consecutive rows.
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

// wrongRuns yields the rows that are not fine. It follows one head through all the blocks before it takes
// the next, since a report takes much longer for each run than this takes for each row, and a block may have one token.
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
	// next is the verdict that would continue the run, and step what each further row adds to that.
	var next, step device.Verdict
	endRun := func() bool { return run.count == 0 || run.verdict.State() == device.RowFine || yield(run) }

	first := v.indexOf(0, head, 0)
	for block := range int64(len(v.grid.Blocks)) {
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
	before, b := &v.grid.Blocks[block-1], &v.grid.Blocks[block]
	return b.Tokens > 0 && before.Lane == b.Lane && int64(before.Tokens) == v.grid.Slots.Count &&
		before.FirstToken+before.Tokens == b.FirstToken
}
