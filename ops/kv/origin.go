package kv

import (
	"cmp"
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

// origin is what a cache held when it was made, as far as a model needs it: in the bytes that hold no token.
type origin struct {
	// patterns holds each pool's, if its fill was one.
	patterns [2]ops.Opt[device.Pattern]
	// saved are copies of the blocks that tokens do not fill, after values or a file.
	saved []savedBlocks
	// rows, if set, were written over the patterns.
	rows *oracle
}

type savedBlocks struct {
	pool   int
	offset int64
	copy   device.Span
}

// fill gives the pools their first contents. A model's rows lie on random bytes.
func (k *cache) fill(c ops.Call, t table, given cacheFill) error {
	f, model := given.plain(), given.Recipe.Value.Model
	source, err := memory.Resolve("fill", f, t.dtype, k.pools.size())
	if err != nil || f.Word.Value == ops.FillNone {
		return err
	}
	d, err := c.Device()
	if err != nil {
		return err
	}
	if source.Data != nil {
		if err := cmp.Or(source.CopyTo(c, k.pools[0], 0), source.CopyTo(c, k.pools[1], k.pools[0].Span.Size)); err != nil {
			return err
		}
		return k.saveSpareBlocks(c, d, t)
	}
	for i, pool := range k.pools {
		if pool.Span.Size == 0 {
			continue
		}
		pattern := source.Pattern.Value
		if !source.Pattern.Set {
			pattern = device.Pattern{Kind: device.Seeded, Value: c.Seed()}
		}
		k.origin.patterns[i] = ops.Some(pattern)
		if err := d.Fill(pool.Span, pattern); err != nil {
			return err
		}
	}
	if !model.Set {
		return nil
	}
	if k.origin.rows, err = newOracle(d, t, model.Value); err != nil {
		return err
	}
	return cmp.Or(k.origin.rows.write(k.pools[0].Span, 0, 0), k.origin.rows.write(k.pools[1].Span, 1, 0))
}

func (k *cache) saveSpareBlocks(c ops.Call, d device.Device, t table) error {
	var full [2][]int64
	for at, row := range t.live() {
		for _, e := range row[:t.seqLens[at.seq]/t.tokensPerBlock] {
			full[e.pool()] = append(full[e.pool()], e.block())
		}
	}
	var saved []savedBlocks
	var size int64
	for pool, blocks := range full {
		slices.Sort(blocks)
		var next int64
		for _, block := range append(blocks, t.poolBlocks[pool]) {
			if gap := (block - next) * t.blockBytes(); gap > 0 {
				saved, size = append(saved, savedBlocks{pool, next * t.blockBytes(), device.Span{Size: gap}}), size+gap
			}
			next = block + 1
		}
	}
	room, err := k.alloc(c, "copy of the spare blocks", ops.Uint8, size)
	if err != nil {
		return err
	}
	for _, s := range saved {
		size -= s.copy.Size
		s.copy = room.Span.Slice(size, s.copy.Size)
		if err := d.Copy(s.copy, k.pools[s.pool].Span.Slice(s.offset, s.copy.Size)); err != nil {
			return err
		}
		k.origin.saved = append(k.origin.saved, s)
	}
	return nil
}

// restore writes what a pool held at first, from offset on, but for a model's
// rows. A byte that is not known is taken from the pool as it is now.
func (k *cache) restore(d device.Device, to device.Span, pool int, offset int64) error {
	if pattern := k.origin.patterns[pool]; pattern.Set {
		return d.FillPatches([]device.Patch{{To: to, Pattern: pattern.Value, Offset: offset}})
	}
	err := d.Copy(to, k.pools[pool].Span.Slice(offset, to.Size))
	for _, s := range k.origin.saved {
		if start, end := max(offset, s.offset), min(offset+to.Size, s.offset+s.copy.Size); err == nil && s.pool == pool && start < end {
			err = d.Copy(to.Slice(start-offset, end-start), s.copy.Slice(start-s.offset, end-start))
		}
	}
	return err
}
