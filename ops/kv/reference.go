package kv

import (
	"cmp"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// reference is a copy of a cache's pools as they must be after a compaction.
type reference struct {
	arena
	pools pools
	table table
}

// Kind implements [ops.Resource].
func (*reference) Kind() ops.Kind { return ops.ReferenceKind }

// Contents implements [ops.Comparable].
func (r *reference) Contents(c ops.Call, _ ops.Kind) (ops.Contents, error) {
	return ownBytes(c, r.table, r.pools), nil
}

type referenceArgs struct {
	Cache     ops.Ref[*cache]     `arg:"cache" is:"read" help:"The cache, before its compaction."`
	Selection ops.Ref[*selection] `arg:"selection" is:"read" help:"The tokens to keep."`
}

type referenceResult struct {
	Self ops.Ref[*reference] `result:"self" help:"The reference, for compare."`
}

var referenceOp = &ops.Spec[referenceArgs, referenceResult]{
	Name: "kv.reference",
	Help: "Computes the bytes that the pools must hold after a compaction.",
	Notes: "It copies the pools as they are now, so it takes as much device memory as the cache. It shares no code " +
		"with the kernels under test.",
	Run: func(c ops.Call, a referenceArgs) (referenceResult, error) {
		p, err := newCompactionPlan(c, a.Cache.Get(), a.Selection.Get())
		if err != nil {
			return referenceResult{}, err
		}
		r := &reference{table: p.table}
		if r.pools, err = p.expected(c, &r.arena); err != nil {
			return referenceResult{}, cmp.Or(err, r.Release())
		}
		return referenceResult{Self: ops.Hold(c, r, ops.Lifetime{})}, nil
	},
}

// expected makes the pools that the compaction must leave. It takes a snapshot,
// and copies each kept row into the snapshot from the untouched cache.
func (p *compactionPlan) expected(c ops.Call, a *arena) (_ pools, err error) {
	want, err := p.pools.snapshot(c, p.device, a, p.table.layout)
	if err != nil {
		return nil, err
	}
	var scratch arena
	defer scratch.releaseInto(&err)
	// Upload the lists again, since a user's kernel may have overwritten the selection's copy on the device.
	lists := p.selection.storage
	indices, err := scratch.alloc(c, "reference's indices", lists.DType, lists.Shape...)
	if err != nil {
		return nil, err
	}
	if err := p.device.Copy(indices.Span, lists.Span); err != nil {
		return nil, err
	}
	return want, p.gatherKeptRows(want, indices.Span)
}

// gatherKeptRows copies each kept row from the cache to its slot in other pools.
func (p *compactionPlan) gatherKeptRows(to pools, indices device.Span) error {
	t, s := p.table, p.selection
	gather := device.RowGather{
		To:             to.spans(),
		From:           p.pools.spans(),
		Indices:        indices,
		RowBytes:       t.rowBytes(),
		TokensPerBlock: t.tokensPerBlock,
		TokenStride:    t.strides[tokenAxis],
	}
	var rows int64
	for at := range t.allLanes() {
		if s.kept[at.seq] == 0 {
			continue
		}
		for head := range t.heads.Count {
			rows += int64(s.kept[at.seq])
			gather.Lists = append(gather.Lists, device.GatherList{
				Offset:     device.Place(head) * t.strides[headAxis],
				FirstBlock: int64(len(gather.Blocks)),
				FirstIndex: s.listStart(at.layer, at.seq, head),
				FirstToken: t.held(at.seq).First,
				End:        rows,
			})
		}
		firstBlock := t.rowPlace(0, at, 0, 0)
		for _, e := range t.live(at) {
			inPool := device.Place(e.block()) * t.strides[blockAxis]
			gather.Blocks = append(gather.Blocks, device.PoolStart(int64(e.pool()))+firstBlock+inPool)
		}

		if len(gather.Blocks)+len(gather.Lists) >= fullBatch {
			if err := p.device.GatherRows(gather); err != nil {
				return err
			}
			gather.Blocks = gather.Blocks[:0]
			gather.Lists = gather.Lists[:0]
			rows = 0
		}
	}
	return p.device.GatherRows(gather)
}
