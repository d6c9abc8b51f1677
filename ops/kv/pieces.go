package kv

import (
	"fmt"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// maxPieces bounds the list that a route keeps for one-sided transfers. Packing needs none.
const maxPieces = 1 << 22

// stretch is bytes that are contiguous in one pool of each cache.
type stretch struct {
	ops.Move
	fromPool, toPool int
}

func (s stretch) leadsTo(next stretch) bool {
	return s.From+s.Size == next.From && s.To+s.Size == next.To && s.fromPool == next.fromPool && s.toPool == next.toPool
}

// findPieces counts the route's stretches, and lists them or says why they cannot serve as pieces.
func (r *route) findPieces() (count int64, err error) {
	from, to := r.ends.From.Rows, r.ends.To.Rows
	inSecondary := func(block uint32) bool { return entry(block).pool() == 1 }
	if slices.ContainsFunc(from.Blocks, inSecondary) || slices.ContainsFunc(to.Blocks, inSecondary) {
		r.Refusal = "the route has rows in a secondary pool, and pieces lead from one primary pool to another (kv.pack takes any route)"
	} else {
		r.Moves = make([]ops.Move, 0, min(max(len(from.Blocks), len(to.Blocks)), maxPieces))
	}
	var last stretch
	err = eachStretch(from, to, func(next stretch) {
		if count > 0 && last.leadsTo(next) {
			last.Size += next.Size
		} else {
			last, count = next, count+1
		}
		if r.Refusal == "" && count <= maxPieces {
			r.Moves = append(r.Moves[:count-1], last.Move)
		}
	})
	if r.Refusal == "" && count > maxPieces {
		r.Moves, r.Refusal = nil, fmt.Sprintf("the route has %d pieces, and a transfer takes at most %d (kv.pack takes any route)", count, maxPieces)
	}
	return count, err
}

// targetBlock is a block of the target, and the tokens that it gets.
type targetBlock struct {
	entry entry
	// source is the index, among the source's blocks, of the one that has firstToken.
	source, firstToken, tokens int32
}

// eachStretch visits the rows in the order of the target's bytes, so that any two stretches which join follow each other.
func eachStretch(from, to device.Packing, visit func(stretch)) error {
	offset := func(p *device.Packing, e entry, head, token int64) int64 {
		return ((e.block()*p.BlockHeads+p.FirstHead+head)*p.TokensPerBlock + token&(p.TokensPerBlock-1)) * p.RowBytes
	}
	targets := sortedByEntry(targetBlocks(from, to))
	for i, t := range targets {
		if i > 0 && targets[i-1].entry == t.entry {
			return ops.Errorf(ops.Invalid, "the route would write block %d of the %s twice, since the target's table shares it (choose one of its sequences with seqs)", t.entry.block(), poolNames[t.entry.pool()])
		}
		// Both sizes of block are powers of two, so the smaller never straddles the larger.
		first, end := int64(t.firstToken), int64(t.firstToken)+int64(t.tokens)
		for head := range to.Heads {
			for token, next := first, t.source; token < end; token, next = token+from.TokensPerBlock, next+1 {
				source := entry(from.Blocks[next])
				visit(stretch{
					Move:     ops.Move{From: offset(&from, source, head, token), To: offset(&to, t.entry, head, token), Size: min(from.TokensPerBlock, end-token) * to.RowBytes},
					fromPool: source.pool(), toPool: t.entry.pool(),
				})
			}
		}
	}
	return nil
}

func targetBlocks(from, to device.Packing) []targetBlock {
	targets := make([]targetBlock, 0, len(to.Blocks))
	var sources int64
	for lane := range to.Layers * int64(len(to.Lengths)) * to.Planes {
		length := to.Lengths[lane/to.Planes%int64(len(to.Lengths))]
		for token := int64(0); token < length; token += to.TokensPerBlock {
			targets = append(targets, targetBlock{
				entry: entry(to.Blocks[len(targets)]), source: int32(sources + token/from.TokensPerBlock),
				firstToken: int32(token), tokens: int32(min(to.TokensPerBlock, length-token)),
			})
		}
		sources += (length + from.TokensPerBlock - 1) / from.TokensPerBlock
	}
	return targets
}

// sortedByEntry sorts a byte at a time, so that a route's time grows no faster than its pieces.
func sortedByEntry(blocks []targetBlock) []targetBlock {
	sorted := make([]targetBlock, len(blocks))
	for shift := 0; shift < 32; shift += 8 {
		var starts [256 + 1]int
		for _, b := range blocks {
			starts[b.entry>>shift&0xff+1]++
		}
		for digit := range 256 {
			starts[digit+1] += starts[digit]
		}
		for _, b := range blocks {
			next := &starts[b.entry>>shift&0xff]
			sorted[*next] = b
			*next++
		}
		blocks, sorted = sorted, blocks
	}
	return blocks
}
