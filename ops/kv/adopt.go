package kv

import (
	"slices"

	"scenariorunner/ops"
)

// AdoptTable implements [ops.PagedCache].
func (k *cache) AdoptTable(c ops.Call, rows ops.BlockTable) error {
	before, err := k.checkedTable(c)
	if err != nil {
		return err
	}
	// References and prepared compactions may still use the old table's entries, so change a copy.
	after := table{layout: before.layout, flat: slices.Clone(before.flat)}
	for at := range after.tableLanes() {
		for i, block := range rows[at.seq] {
			after.blocks(at)[i] = entry(block)
		}
	}
	if after.holdsTokensAsIn(before.flat) {
		return nil
	}

	// Fill the cache again instead of moving its rows. A later check would take moved rows for rows that
	// a transfer has written, and their old blocks would still hold copies.
	const remedy = "need the same table on all ranks (give them one seed)"
	if k.layout.borrowed {
		return ops.Mistakef("", "caches that lie over a buffer %s", remedy)
	}
	hasOwnRows, err := k.hasOwnRows(c)
	if err != nil {
		return err
	}
	if hasOwnRows {
		return ops.Mistakef("", "caches that hold your own rows, or that a route leads to, %s", remedy)
	}
	if model := k.filled.model; model.Set {
		if err := k.fill(c, after, cacheFill{Recipe: ops.Some(ops.ModelRecipe{Model: model})}); err != nil {
			return err
		}
		k.noteFill(c)
	}
	return k.table.Write(c, 0, after.bytes())
}

// hasOwnRows reports whether the cache may hold rows that filling it again would lose:
// the user's own data, or rows that a step has written since the fill.
func (k *cache) hasOwnRows(c ops.Call) (_ bool, err error) {
	hasOwnFill := k.filled.patterns == nil && !k.filled.model.Set && !k.filled.none
	if hasOwnFill || k.filled.routedTo {
		return true, nil
	}
	if !k.filled.known() {
		return false, nil
	}
	m, err := newModelCheck(c, k, ops.ModelCheck{})
	if err != nil {
		return false, err
	}
	defer m.releaseInto(&err)
	part := &m.oracle.parts[rowsPart]
	for grid := range part.grids(part.unusedBlocks(&blockSet{})) {
		written, err := m.device.JudgeRows(grid, k.filled.unwritten(rowsPart), m.verdicts.Span)
		if err != nil || written > 0 {
			return true, err
		}
	}
	return false, nil
}
