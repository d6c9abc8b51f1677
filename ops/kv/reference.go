package kv

import (
	"cmp"
	"math/bits"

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
	Name: "kv.reference",
	Help: "Works out what both pools must hold, whole, once the cache is compacted.",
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

// fullBatch is the length at which a list of moves or patches is handed to the device. It bounds the list's host
// memory. A list that grows by a whole head or block at a time may exceed fullBatch by that head or block.
const fullBatch = 1 << 18

// expected makes the pools that the compaction must leave. It takes a snapshot,
// and copies each kept row into the snapshot from the untouched cache.
func (p *compactionPlan) expected(c ops.Call, a *arena) (pools, error) {
	want, err := p.pools.snapshot(c, p.device, a, p.table.layout)
	if err != nil {
		return pools{}, err
	}
	moveRows := func(moves []device.RowMove) error { return p.device.MoveRows(moves, p.table.rowBytes()) }
	return want, p.moves(want, moveRows)
}

// moves lists a move from the cache to its copy for each row that changes, and calls apply with each batch of them.
func (p *compactionPlan) moves(to pools, apply func([]device.RowMove) error) error {
	l := p.table.layout
	var moves []device.RowMove
	// sources and targets have the address of the head's first row in each block, in the cache and in the copy.
	var sources, targets []uint64
	for at, entries := range p.table.live() {
		for head := range l.heads.Count {
			if len(moves) >= fullBatch {
				if err := apply(moves); err != nil {
					return err
				}
				moves = moves[:0]
			}
			sources, targets = sources[:0], targets[:0]
			for _, e := range entries {
				sources = append(sources, p.pools.address(l, e, head, 0))
				targets = append(targets, to.address(l, e, head, 0))
			}
			moves = appendMoves(moves, l, p.selection.list(at.layer, at.seq, head), sources, targets)
		}
	}
	return apply(moves)
}

// appendMoves adds the moves of one head's kept tokens.
func appendMoves(moves []device.RowMove, l *layout, kept []int32, sources, targets []uint64) []device.RowMove {
	rowBytes := uint64(l.rowBytes())
	// The loop runs for every kept row, so it splits a token into block and slot by a shift and a mask.
	blockShift := bits.TrailingZeros64(uint64(l.tokensPerBlock))
	slotMask := uint64(l.tokensPerBlock - 1)
	for slot, token := range kept {
		if int(token) == slot {
			continue
		}
		moves = append(moves, device.RowMove{
			To:   targets[slot>>blockShift] + (uint64(slot)&slotMask)*rowBytes,
			From: sources[token>>blockShift] + (uint64(token)&slotMask)*rowBytes,
		})
	}
	return moves
}
