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
	Help: "Works out what the pools must hold, whole, once the cache is compacted.",
	Notes: "It copies the pools as they are now, so it takes as much device memory as the cache. " +
		"Its row moves come from code that shares nothing with the kernels.",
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
func (p *compactionPlan) expected(c ops.Call, a *arena) (pools, error) {
	want, err := p.pools.snapshot(c, p.device, a, p.table.layout)
	if err != nil {
		return nil, err
	}
	t := p.table
	mover := newRowMover(p.device, t.rowBytes(), 0, 0)
	// blocks has the place of a head's first row in each block that the lane holds.
	var blocks []device.Place
	blockTokens := uint32(t.tokensPerBlock) // The loop runs for every kept row, and 32 bits divide faster.
	placeOf := func(slot uint32) device.Place {
		return blocks[slot/blockTokens] + device.Place(slot%blockTokens)*t.strides[tokenAxis]
	}
	for at := range t.allLanes() {
		firstHeld := int32(t.held(at.seq).First)
		for head := range t.heads.Count {
			blocks = blocks[:0]
			for _, e := range t.live(at) {
				blocks = append(blocks, t.rowPlace(e, at, head, 0))
			}
			for slot, token := range p.selection.list(at.layer, at.seq, head) {
				if from := uint32(token - firstHeld); from != uint32(slot) {
					mover.add(want.address(placeOf(uint32(slot))), p.pools.address(placeOf(from)), 1)
				}
			}
		}
	}
	return want, mover.flush()
}
