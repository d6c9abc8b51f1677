package kv

import (
	"testing"

	"scenariorunner/ops"
)

// twoBlocks makes a cache with a layout and the model 1, whose one sequence lies in the blocks 0 and 1.
func twoBlocks(r *rig) cacheResult {
	a := withModel(smallCache(8), 1)
	a.Layout = ops.Some([]string{"block", "layer", "plane", "head", "token"})
	return do(r, cacheOp, a)
}

func TestAdoptTableLeavesAPreparedCompactionItsTable(t *testing.T) {
	r := newRig(t)
	k := twoBlocks(r)
	kept := do(r, selectOp, selectArgs{Cache: k.Self, Indices: numbers[indexItem]([][][]int64{{{7}, {6}}})}).Self
	do(r, compactOp, compactArgs{Cache: k.Self, Selection: kept})

	// Once the first table is back, the preparation serves again. A bench makes its reference from that.
	table := k.Table.Self.Get()
	first := r.read(table.Span)
	do(r, fillOp, fillArgs{Cache: k.Self})
	r.Must(k.Self.Get().AdoptTable(r, ops.BlockTable{{1, 0}}))
	r.Must(table.Write(r, 0, first))
	do(r, fillOp, fillArgs{Cache: k.Self})
	if _, err := benchOp.Run(r, benchArgs{Cache: k.Self, Selection: kept, Iterations: 1}); err != nil {
		t.Error(err)
	}
}

func TestAModelFillThatMovesWithItsTableStillShowsNoArrival(t *testing.T) {
	r := newRig(t)
	k := twoBlocks(r)
	r.Must(k.Self.Get().AdoptTable(r, ops.BlockTable{{1, 0}}))

	k.Self.Get().NoteArrival()
	err := k.Self.Get().CheckModel(r, ops.ModelCheck{Model: 1})
	wantError(t, err, ops.Invalid, true, "whether or not any row arrives")
}

func TestACacheThatWasWrittenAdoptsNoTable(t *testing.T) {
	r := newRig(t)
	k := twoBlocks(r)
	pool := k.Pool.Value.Self.Get()
	r.Must(pool.Write(r, 0, []byte{r.read(pool.Span)[0] + 1}))
	wantError(t, k.Self.Get().AdoptTable(r, ops.BlockTable{{1, 0}}), ops.Invalid, true, "the same table on all ranks")
}
