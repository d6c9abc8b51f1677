package kv

import (
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// cacheFill is an [ops.Fill], or a model.
type cacheFill struct {
	Word   ops.Opt[ops.FillWord]    `or:""`
	Recipe ops.Opt[ops.ModelRecipe] `or:""`
}

// plain gives the fill of the pools. For a model, that is the random bytes under its rows.
func (f cacheFill) plain() ops.Fill {
	fill := ops.Fill{Word: f.Word}
	if f.Recipe.Set && !f.Recipe.Value.Model.Set {
		fill.Recipe = ops.Some(f.Recipe.Value.FillRecipe)
	}
	return fill
}

// origin records a cache's first contents, so that a model check can see a change in the bytes that hold no token.
type origin struct {
	// patterns holds the pattern of each pool that was filled with a pattern.
	patterns [2]ops.Opt[device.Pattern]
	// saved has copies of the blocks that tokens do not fill, if the pools were filled with values or a file.
	saved []savedBlocks
	// rows is set if a model's rows were written over the patterns.
	rows *oracle
}

// savedBlocks is a copy of neighbouring blocks, which are size bytes of a pool from offset on.
type savedBlocks struct {
	pool         int
	offset, size int64
	copy         device.Span
}

// fill gives the pools their first contents. A model's rows lie on random bytes.
func (k *cache) fill(c ops.Call, t table, given cacheFill) error {
	plain := given.plain()
	source, err := memory.Resolve("fill", plain, t.dtype, k.pools.size())
	if err != nil {
		return err
	}
	if plain.Word.Value == ops.FillNone {
		return nil
	}
	d, err := c.Device()
	if err != nil {
		return err
	}
	if source.Data != nil {
		return k.fillWithData(c, d, t, source)
	}
	if err := k.fillWithPattern(c, d, source.Pattern); err != nil {
		return err
	}
	if model := given.Recipe.Value.Model; model.Set {
		return k.writeModel(d, t, model.Value)
	}
	return nil
}

// fillWithData lays the data over the primary pool, and then over the secondary pool.
func (k *cache) fillWithData(c ops.Call, d device.Device, t table, source memory.Source) error {
	if err := source.CopyTo(c, k.pools[primary], 0); err != nil {
		return err
	}
	if err := source.CopyTo(c, k.pools[secondary], k.pools[primary].Span.Size); err != nil {
		return err
	}
	return k.saveSpareBlocks(c, d, t)
}

// fillWithPattern starts the given pattern anew in each pool. Without a pattern, each pool gets its own random bytes.
func (k *cache) fillWithPattern(c ops.Call, d device.Device, given ops.Opt[device.Pattern]) error {
	for i, pool := range k.pools {
		if pool.Span.Size == 0 {
			continue
		}
		pattern := given.Value
		switch {
		case !given.Set:
			pattern = device.Pattern{Kind: device.Seeded, Value: c.Seed()}
		case pattern.Kind == device.Seeded && i == secondary:
			// Equal bytes in both pools would hide a kernel that reads the right block of the wrong pool.
			pattern.Value = ^pattern.Value
		}
		k.origin.patterns[i] = ops.Some(pattern)
		if err := d.Fill(pool.Span, pattern); err != nil {
			return err
		}
	}
	return nil
}

// writeModel writes the row of every token.
func (k *cache) writeModel(d device.Device, t table, model int64) error {
	rows, err := newOracle(d, t, model)
	if err != nil {
		return err
	}
	k.origin.rows = rows
	for i, pool := range k.pools {
		if err := rows.write(pool.Span, i, 0); err != nil {
			return err
		}
	}
	return nil
}

// saveSpareBlocks copies the blocks that tokens do not fill, since no pattern can make their bytes again.
func (k *cache) saveSpareBlocks(c ops.Call, d device.Device, t table) error {
	spare := spareBlocks(t)
	var total int64
	for _, blocks := range spare {
		total += blocks.size
	}
	room, err := k.alloc(c, "copy of the spare blocks", ops.Uint8, total)
	if err != nil {
		return err
	}
	var used int64
	for _, blocks := range spare {
		blocks.copy = room.Span.Slice(used, blocks.size)
		used += blocks.size
		if err := d.Copy(blocks.copy, k.pools[blocks.pool].Span.Slice(blocks.offset, blocks.size)); err != nil {
			return err
		}
		k.origin.saved = append(k.origin.saved, blocks)
	}
	return nil
}

// spareBlocks finds the runs of blocks that tokens do not fill. It leaves their copies unset.
func spareBlocks(t table) []savedBlocks {
	var full [2][]int64
	for at, entries := range t.live() {
		fullCount := t.seqLens[at.seq] / t.tokensPerBlock
		for _, e := range entries[:fullCount] {
			full[e.pool()] = append(full[e.pool()], e.block())
		}
	}

	// A run is a gap before a full block, or before the pool's end.
	var spare []savedBlocks
	for pool, blocks := range full {
		slices.Sort(blocks)
		var gapStart int64
		for _, gapEnd := range append(blocks, t.poolBlocks[pool]) {
			if gapEnd > gapStart {
				spare = append(spare, savedBlocks{
					pool:   pool,
					offset: gapStart * t.blockBytes(),
					size:   (gapEnd - gapStart) * t.blockBytes(),
				})
			}
			gapStart = gapEnd + 1
		}
	}
	return spare
}

// restore writes a pool's first contents, from offset on, into a window. It leaves out
// a model's rows. A byte whose first value is not known is taken from the pool as it is now.
func (k *cache) restore(d device.Device, window device.Span, pool int, offset int64) error {
	if pattern := k.origin.patterns[pool]; pattern.Set {
		return d.FillPatches([]device.Patch{{To: window, Pattern: pattern.Value, Offset: offset}})
	}
	if err := d.Copy(window, k.pools[pool].Span.Slice(offset, window.Size)); err != nil {
		return err
	}
	for _, saved := range k.origin.saved {
		start := max(offset, saved.offset)
		size := min(offset+window.Size, saved.offset+saved.size) - start
		if saved.pool != pool || size <= 0 {
			continue
		}
		if err := d.Copy(window.Slice(start-offset, size), saved.copy.Slice(start-saved.offset, size)); err != nil {
			return err
		}
	}
	return nil
}
