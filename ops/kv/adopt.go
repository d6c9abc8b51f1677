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
	// References and prepared compactions share the entries that were read, so the new table is a copy.
	after := table{layout: before.layout, flat: slices.Clone(before.flat)}
	for at := range after.tableLanes() {
		for i, block := range rows[at.seq] {
			after.blocks(at)[i] = entry(block)
		}
	}
	if after.holdsTokensAsIn(before.flat) {
		return nil
	}

	// Moved rows would count as written, and would leave copies behind. So the cache is made again instead.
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

// hasOwnRows reports whether the cache may hold anything but a model or a pattern, as it was filled.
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
