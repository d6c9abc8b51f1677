package kv

import (
	"fmt"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// maxPieces bounds the list that a route keeps for one-sided transfers. kv.pack needs no list.
const maxPieces = 1 << 22

// stretch is a run of bytes that is contiguous in one pool of each cache.
type stretch struct {
	ops.Move
	fromPool, toPool int
}

// leadsTo reports whether next starts where s ends, in both caches.
func (s stretch) leadsTo(next stretch) bool {
	return s.From+s.Size == next.From && s.To+s.Size == next.To &&
		s.fromPool == next.fromPool && s.toPool == next.toPool
}

// findPieces counts the route's stretches. It lists them in Moves, or says in Refusal why they cannot serve as pieces.
func (r *route) findPieces() (int64, error) {
	from, to := r.ends.From.Rows, r.ends.To.Rows
	if usesSecondary(from) || usesSecondary(to) {
		r.Refusal = "the route has rows in a secondary pool, and pieces lead from one primary pool to another " +
			"(kv.pack takes any route)"
	} else {
		r.Moves = make([]ops.Move, 0, min(max(len(from.Blocks), len(to.Blocks)), maxPieces))
	}

	var count int64
	var last stretch
	err := eachStretch(from, to, func(next stretch) {
		if count > 0 && last.leadsTo(next) {
			last.Size += next.Size
		} else {
			last = next
			count++
		}
		if r.Refusal == "" && count <= maxPieces {
			// This adds a new piece, or replaces the last piece if it has grown.
			r.Moves = append(r.Moves[:count-1], last.Move)
		}
	})
	if r.Refusal == "" && count > maxPieces {
		r.Moves = nil
		r.Refusal = fmt.Sprintf("the route has %d pieces, and a transfer takes at most %d (kv.pack takes any route)",
			count, maxPieces)
	}
	return count, err
}

// usesSecondary reports whether any of the rows lies in the secondary pool.
func usesSecondary(rows device.Packing) bool {
	return slices.ContainsFunc(rows.Blocks, func(value uint32) bool { return entry(value).pool() == secondary })
}

// targetBlock is a block of the target, and the tokens that it gets.
type targetBlock struct {
	entry entry
	// source is the index, among the source's blocks, of the block that has firstToken.
	source, firstToken, tokens int32
}

// eachStretch visits the rows in the order of the target's bytes, so that stretches which join follow each other.
func eachStretch(from, to device.Packing, visit func(stretch)) error {
	targets := sortedByEntry(targetBlocks(from, to))
	for i, target := range targets {
		if i > 0 && targets[i-1].entry == target.entry {
			return ops.Errorf(ops.Invalid,
				"the route would write block %d of the %s twice, since the target's table shares it "+
					"(choose one of its sequences with seqs)",
				target.entry.block(), poolNames[target.entry.pool()])
		}
		// Both sizes of block are powers of two, so a smaller block never straddles two larger blocks.
		first := int64(target.firstToken)
		end := first + int64(target.tokens)
		for head := range to.Heads {
			sourceIndex := target.source
			for token := first; token < end; token += from.TokensPerBlock {
				source := entry(from.Blocks[sourceIndex])
				sourceIndex++
				visit(stretch{
					Move: ops.Move{
						From: routeRowOffset(&from, source, head, token),
						To:   routeRowOffset(&to, target.entry, head, token),
						Size: min(from.TokensPerBlock, end-token) * to.RowBytes,
					},
					fromPool: source.pool(),
					toPool:   target.entry.pool(),
				})
			}
		}
	}
	return nil
}

// routeRowOffset gives the offset of a token's row in its pool. The head is counted from the route's first head.
func routeRowOffset(rows *device.Packing, e entry, head, token int64) int64 {
	slot := token & (rows.TokensPerBlock - 1)
	return ((e.block()*rows.BlockHeads+rows.FirstHead+head)*rows.TokensPerBlock + slot) * rows.RowBytes
}

// targetBlocks pairs each block of the target with the first block of the source that has tokens for it.
func targetBlocks(from, to device.Packing) []targetBlock {
	targets := make([]targetBlock, 0, len(to.Blocks))
	batch := int64(len(to.Lengths))
	// firstSource is the index of the lane's first block among the source's blocks.
	var firstSource int64
	for laneIndex := range to.Layers * batch * to.Planes {
		length := to.Lengths[laneIndex/to.Planes%batch]
		for token := int64(0); token < length; token += to.TokensPerBlock {
			targets = append(targets, targetBlock{
				entry:      entry(to.Blocks[len(targets)]),
				source:     int32(firstSource + token/from.TokensPerBlock),
				firstToken: int32(token),
				tokens:     int32(min(to.TokensPerBlock, length-token)),
			})
		}
		firstSource += divideUp(length, from.TokensPerBlock)
	}
	return targets
}

// sortedByEntry is a radix sort, so that a route's time grows no faster than its pieces. It overwrites blocks.
func sortedByEntry(blocks []targetBlock) []targetBlock {
	sorted := make([]targetBlock, len(blocks))
	var usedBits entry
	for _, b := range blocks {
		usedBits |= b.entry
	}
	for shift := 0; shift < 32 && usedBits>>shift != 0; shift += 8 {
		// Count the blocks with each value of this byte, and turn the counts into starting positions.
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
