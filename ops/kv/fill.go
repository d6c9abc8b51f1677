package kv

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// cacheFill is an [ops.Fill], or a model.
type cacheFill struct {
	Word   ops.Opt[ops.FillWord]    `or:""`
	Recipe ops.Opt[ops.ModelRecipe] `or:""`
}

func (f cacheFill) model() ops.Opt[int64] { return f.Recipe.Value.Model }

// plain gives the fill of the pools. For a model, that is the random bytes under its rows.
func (f cacheFill) plain() ops.Fill {
	fill := ops.Fill{Word: f.Word}
	if f.Recipe.Set && !f.model().Set {
		fill.Recipe = ops.Some(f.Recipe.Value.FillRecipe)
	}
	return fill
}

type fillArgs struct {
	Cache ops.Ref[*cache] `arg:"cache" is:"written" help:"The cache."`
	Fill  cacheFill       `arg:"fill" help:"As in kv.cache."`
}

var fillOp = &ops.Spec[fillArgs, ops.None]{
	Name:    "kv.fill",
	Help:    "Leaves a cache as if it had been made with this fill, as when its blocks are given to another request.",
	Notes:   "The table stays as it is.",
	Streams: true,
	Check:   func(a fillArgs) error { return memory.CheckFill("fill", a.Fill.plain()) },
	Predict: fillArgs.predict,
	Run: func(c ops.Call, a fillArgs) (ops.None, error) {
		k := a.Cache.Get()
		t, err := k.checkedTable(c)
		if err != nil {
			return ops.None{}, err
		}
		if err := k.fill(c, t, a.Fill); err != nil {
			return ops.None{}, err
		}
		k.noteFill(c)
		return ops.None{}, nil
	},
}

// origin records how a cache was filled, so that a model check can tell which rows have been written since.
type origin struct {
	// arena holds the digests.
	arena
	// patterns has the pattern of each pool, if the pools hold nothing else.
	patterns []device.Pattern
	// Otherwise digests has those of the rows, and then those of each kind of padding.
	// After the fill none, only a cache over a buffer has any.
	digests []device.Span
	// model is set if a model's rows were written, where table put them.
	model ops.Opt[int64]
	table []entry
	// none says that the fill wrote nothing.
	none bool
	// routedTo says that a route has been made to the cache since the fill.
	routedTo bool
}

// filledBytes gives the size of the bytes that values or a file must cover.
func (l *layout) filledBytes() int64 {
	if !l.borrowed {
		return l.size()
	}
	var tokens int64
	for seq := range l.batch() {
		tokens += l.held(seq).Count()
	}
	return l.layers.Count * l.planes * l.heads.Count * tokens * l.rowBytes()
}

// fill gives the pools their contents, and records the cache's origin. A fill that is refused changes nothing.
func (k *cache) fill(c ops.Call, t table, given cacheFill) error {
	source, err := memory.Resolve("fill", given.plain(), t.dtype, t.filledBytes())
	if err != nil {
		return err
	}
	d, err := c.Device()
	if err != nil {
		return err
	}
	var rows *oracle
	if given.model().Set {
		if rows, err = newOracle(t, k.pools, given.model().Value); err != nil {
			return err
		}
	}
	if err := k.origin.Release(); err != nil {
		return err
	}
	isNone := given.Word.Value == ops.FillNone
	k.origin = origin{none: isNone}

	// Write the bytes that lie under a model's rows, or else all.
	switch {
	case isNone, t.borrowed && rows != nil:
	case t.borrowed:
		err = k.fillTokens(c, d, t, given.plain())
	case source.Data != nil:
		err = k.fillWithData(c, source)
	default:
		k.origin.patterns, err = k.fillWithPattern(c, d, source.Pattern)
	}
	if err != nil {
		return err
	}

	if rows != nil {
		if err := rows.write(d); err != nil {
			return err
		}
		k.origin = origin{model: given.model(), table: t.flat}
	}
	if k.origin.patterns != nil || isNone && !t.borrowed {
		return nil
	}
	return k.takeDigests(c, d)
}

// fillWithData lays the data over the pools in order.
func (k *cache) fillWithData(c ops.Call, source memory.Source) error {
	var offset int64
	for _, pool := range k.pools {
		if err := source.CopyTo(c, pool, offset); err != nil {
			return err
		}
		offset += pool.Span.Size
	}
	return nil
}

// fillWithPattern starts the given pattern anew in each pool. Without a pattern, each pool gets its own random bytes.
func (k *cache) fillWithPattern(c ops.Call, d device.Device, given ops.Opt[device.Pattern]) ([]device.Pattern, error) {
	patterns := make([]device.Pattern, len(k.pools))
	for i, pool := range k.pools {
		if pool.Span.Size == 0 {
			continue
		}
		patterns[i] = given.Value
		switch {
		case !given.Set:
			patterns[i] = device.Pattern{Kind: device.Seeded, Value: c.Seed()}
		case given.Value.Kind == device.Seeded && i > 0:
			// Equal bytes in two pools would hide a kernel that reads the right block of the wrong pool.
			patterns[i].Value = ^given.Value.Value ^ uint64(i-1)<<32
		}
		if err := d.Fill(pool.Span, patterns[i]); err != nil {
			return nil, err
		}
	}
	return patterns, nil
}

// fillTokens writes only the rows of the cache's tokens. The fill covers them in the order of kv.pack.
func (k *cache) fillTokens(c ops.Call, d device.Device, t table, fill ops.Fill) (err error) {
	var scratch arena
	defer scratch.releaseInto(&err)
	packed, err := scratch.alloc(c, "fill's rows", t.dtype, t.filledBytes()/t.dtype.Size())
	if err != nil {
		return err
	}
	if err := memory.Fill(c, packed, fill); err != nil {
		return err
	}
	whole := outlineOfTable(t, k.pools)
	rows := whole.allRows()
	transfer := device.Transfer{RowSet: rows.RowSet, From: device.Side{Packed: packed.Span}, To: whole.side(rows)}
	if hasSharedBlock := firstRepeat(transfer.To.Entries).Set; hasSharedBlock {
		return ops.Errorf(ops.Invalid, "a fill over a buffer writes each token's rows, but the table shares a block "+
			"(fill the buffer itself, and give the cache fill: none)")
	}
	_, err = d.Transfer(transfer, device.Warm)
	return err
}

// takeDigests records every row and every stretch of padding as it is now.
func (k *cache) takeDigests(c ops.Call, d device.Device) error {
	for _, part := range newGeometry(k.layout, k.pools).parts() {
		digests, err := k.origin.alloc(c, "digests of the fill", ops.Uint8, part.rows()*device.DigestBytes)
		if err != nil {
			return err
		}
		for grid := range part.grids(part.unusedBlocks(&blockSet{})) {
			if err := d.DigestRows(grid, digests.Span); err != nil {
				return err
			}
		}
		k.origin.digests = append(k.origin.digests, digests.Span)
	}
	return nil
}

// unwritten tells a device how to recognize the unwritten rows of one of [geometry.parts].
func (o *origin) unwritten(part int) device.Unwritten {
	if o.digests == nil {
		return device.Unwritten{Patterns: o.patterns}
	}
	return device.Unwritten{Digests: o.digests[part]}
}

// known reports whether unwritten rows can be told from written rows.
func (o *origin) known() bool { return o.patterns != nil || o.digests != nil }
