package kv

import (
	"slices"

	"scenariorunner/ops"
)

type rowArgs struct {
	Cache ops.Ref[*cache] `arg:"cache" is:"parent,read" help:"The cache."`
	Layer ops.Opt[int64]  `arg:"layer" help:"The layer, from 0 in the whole model. Left out, it is the cache's first."`
	Seq   int64           `arg:"seq" help:"The sequence, from 0."`
	Head  int64           `arg:"head" help:"The head, from 0 in the whole model."`
	Token int64           `arg:"token" help:"The token's slot in the sequence, from 0."`
	Plane string          `arg:"plane" enum:"k,v" help:"k for the key, v for the value."`
}

var rowOp = &ops.Spec[rowArgs, ops.BufferResult]{
	Name:    "kv.row",
	Help:    "Gives a view of one row of a cache, at the place that the block table now gives it.",
	Notes:   "A layer, sequence, head, token or plane that the cache lacks is `invalid`.",
	Predict: rowArgs.predict,
	Run: func(c ops.Call, a rowArgs) (ops.BufferResult, error) {
		k := a.Cache.Get()
		row, err := k.row(c, a)
		if err != nil {
			return ops.BufferResult{}, err
		}
		return ops.HoldBuffer(c, row, ops.Lifetime{Within: k}), nil
	},
}

// lane gives the lane of the row, or the reason why a cache of this layout has no such row.
func (a rowArgs) lane(l *layout) (lane, error) {
	layer := a.Layer.Or(l.layers.First)
	plane := int64(slices.Index(planeNames[:], a.Plane))
	at := lane{layer: layer - l.layers.First, seq: a.Seq, plane: plane}
	switch {
	case !l.layers.holds(layer):
		return at, ops.Errorf(ops.Invalid, "there is no layer %d in a cache of %s", layer, l.layers.spell("layer"))
	case at.seq >= l.batch():
		return at, ops.Errorf(ops.Invalid, "there is no sequence %d in a cache of %d", at.seq, l.batch())
	case at.plane >= l.planes:
		return at, ops.Errorf(ops.Invalid, "the cache holds keys only (planes: 1)")
	case !l.heads.holds(a.Head):
		return at, ops.Errorf(ops.Invalid, "there is no head %d in a cache of %s", a.Head, l.heads.spell("head"))
	case a.Token >= l.seqLens[at.seq]:
		return at, ops.Errorf(ops.Invalid, "there is no token %d in a sequence of %d", a.Token, l.seqLens[at.seq])
	case a.Token < l.held(at.seq).First:
		return at, ops.Errorf(ops.Invalid, "token %d lies before the window: the sequence holds its tokens from %d on",
			a.Token, l.held(at.seq).First)
	}
	return at, nil
}

// row gives a buffer over one row. It reads only the table's entry for that row.
func (k *cache) row(c ops.Call, a rowArgs) (*ops.Buffer, error) {
	l := k.layout
	at, err := a.lane(l)
	if err != nil {
		return nil, err
	}
	index := a.Token / l.tokensPerBlock
	entries, err := readEntries(c, k.table.Span.Slice(entryBytes*(l.firstEntry(at)+index), entryBytes))
	if err != nil {
		return nil, err
	}
	e := entries[0]
	if err := l.checkEntry(e); err != nil {
		return nil, l.errOverwritten(at, index, err)
	}
	place := l.rowPlace(e, at, a.Head-l.heads.First, a.Token)
	span := k.pools[place.Pool()].Span.Slice(place.Offset(), l.rowBytes())
	return &ops.Buffer{Span: span, DType: l.dtype, Shape: []int64{l.headSize}}, nil
}
