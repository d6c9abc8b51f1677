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
	Fill  cacheFill       `arg:"fill" help:"The new contents, as in kv.cache."`
}

var fillOp = &ops.Spec[fillArgs, ops.None]{
	Name:    "kv.fill",
	Help:    "Refills a cache, as when its blocks are given to another request.",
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

// fill gives the pools their contents, and replaces the cache's [fillRecord].
func (k *cache) fill(c ops.Call, t table, given cacheFill) error {
	source, err := memory.Resolve("fill", given.plain(), t.dtype, t.filledBytes())
	if err != nil {
		return err
	}
	d, err := c.Device()
	if err != nil {
		return err
	}
	var model *oracle
	if given.model().Set {
		if model, err = newOracle(t, k.pools, given.model().Value); err != nil {
			return err
		}
	}
	isNone := given.Word.Value == ops.FillNone
	if t.borrowed && !isNone && len(t.shared()) > 0 {
		return ops.Errorf(ops.Invalid, "a fill over a buffer writes each token's rows, but the table shares a block "+
			"(fill the buffer itself, and give the cache fill: none)")
	}
	if err := k.filled.Release(); err != nil {
		return err
	}
	k.filled = fillRecord{none: isNone}

	// Write the plain fill. With a model, that is the random bytes that its rows then overwrite.
	switch {
	case isNone:
	case t.borrowed && model != nil:
		// Only the tokens' rows are the cache's own, and the model writes all of those.
	case t.borrowed:
		err = k.fillTokens(c, d, t, given.plain())
	case source.Data != nil:
		err = k.fillWithData(c, source)
	default:
		k.filled.patterns, err = k.fillWithPattern(c, d, source.Pattern)
	}
	if err != nil {
		return err
	}

	if model != nil {
		if err := model.write(d); err != nil {
			return err
		}
		k.filled = fillRecord{model: given.model(), table: t.flat, background: t.backgroundOf(k.filled.patterns)}
	}

	// Patterns describe the pools without digests. Reading untouched pools would make their pages cost memory.
	untouched := isNone && !t.borrowed
	if k.filled.patterns != nil || untouched {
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
		case !given.Set && i >= 2:
			patterns[i] = device.Pattern{Kind: device.Seeded, Value: laterPoolSeed(patterns[0].Value, i)}
		case !given.Set:
			patterns[i] = device.Pattern{Kind: device.Seeded, Value: c.Seed()}
		case given.Value.Kind == device.Seeded && i > 0:
			patterns[i].Value = laterPoolSeed(given.Value.Value, i)
		}
		if err := d.Fill(pool.Span, patterns[i]); err != nil {
			return nil, err
		}
	}
	return patterns, nil
}

// laterPoolSeed gives the seed of a pool after the first.
// Equal bytes in two pools would hide a kernel that reads the right block of the wrong pool.
func laterPoolSeed(first uint64, pool int) uint64 { return ^first ^ uint64(pool-1)<<32 }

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
	_, err = d.Transfer(transfer, device.Warm)
	return err
}
