package kv

import (
	"cmp"
	"math/bits"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// reference is what a cache's pools must hold after a compaction.
type reference struct {
	arena
	pools pools
	table table
}

// Kind implements [ops.Resource].
func (*reference) Kind() ops.Kind { return ops.ReferenceKind }

// Contents implements [ops.Comparable].
func (r *reference) Contents(ops.Call, ops.Kind) (ops.Contents, error) {
	return r.pools.contents(r.table), nil
}

type referenceArgs struct {
	Cache     ops.Ref[*cache]     `arg:"cache" is:"read" help:"The cache, before its compaction."`
	Selection ops.Ref[*selection] `arg:"selection" is:"read" help:"The tokens to keep."`
}

type referenceResult struct {
	Self ops.Ref[*reference] `result:"self" help:"The reference, for compare."`
}

var referenceOp = &ops.Spec[referenceArgs, referenceResult]{
	Name:  "kv.reference",
	Help:  "Works out what both pools must hold, whole, once the cache is compacted.",
	Notes: "It copies the pools as they are now, so it takes as much device memory as the cache. Its row moves come from code that shares nothing with the kernels.",
	Run: func(c ops.Call, a referenceArgs) (referenceResult, error) {
		p, err := newPlan(c, a.Cache.Get(), a.Selection.Get())
		if err != nil {
			return referenceResult{}, err
		}
		r := &reference{table: p.table}
		if r.pools, err = p.expected(c, &r.arena); err != nil {
			return referenceResult{}, cmp.Or(err, r.Release())
		}
		return referenceResult{ops.Hold(c, r, ops.Lifetime{})}, nil
	},
}

// movesAtOnce bounds the host memory that the map of moves takes.
const movesAtOnce = 1 << 18

// expected makes what the pools must hold after the compaction: a snapshot of
// them, into which each kept row is copied from the untouched cache.
func (p *plan) expected(c ops.Call, a *arena) (pools, error) {
	want, err := p.pools.snapshot(c, p.device, a, p.table.layout)
	if err != nil {
		return pools{}, err
	}
	return want, p.moves(want, func(moves []device.RowMove) error { return p.device.MoveRows(moves, p.table.rowBytes()) })
}

// moves gives apply the map of the rows that change, a part at a time.
func (p *plan) moves(to pools, apply func([]device.RowMove) error) error {
	l := p.table.layout
	shift, rowBytes := bits.TrailingZeros64(uint64(l.tokensPerBlock)), uint64(l.rowBytes())
	mask := uint64(l.tokensPerBlock - 1)
	var moves []device.RowMove
	// The address of the head's first row in each block, of the cache and of the copy.
	var sources, targets []uint64
	for at, row := range p.table.live() {
		for head := range l.heads.Count {
			sources, targets = sources[:0], targets[:0]
			for _, e := range row {
				sources, targets = append(sources, p.pools.address(l, e, head, 0)), append(targets, to.address(l, e, head, 0))
			}
			for slot, token := range p.selection.list(at.layer, at.seq, head) {
				if int(token) == slot {
					continue
				}
				if len(moves) == movesAtOnce {
					if err := apply(moves); err != nil {
						return err
					}
					moves = moves[:0]
				}
				moves = append(moves, device.RowMove{
					To:   targets[slot>>shift] + (uint64(slot)&mask)*rowBytes,
					From: sources[token>>shift] + (uint64(token)&mask)*rowBytes,
				})
			}
		}
	}
	return apply(moves)
}
