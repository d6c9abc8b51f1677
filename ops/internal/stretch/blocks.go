package stretch

import "scenariorunner/native/device"

// targetBlock is a block of the target, and the tokens that it gets.
type targetBlock struct {
	entry uint32
	// layer and plane are 0 if one table serves all.
	layer, plane, seq int32
	// firstSlotToken is the token of the block's first slot, which the transfer may lack.
	firstSlotToken int64
	tokens         device.TokenRange
}

// targetBlocks lists the target's blocks in the order of its entries.
func targetBlocks(t *device.Transfer) []targetBlock {
	layers, planes := t.Layers, t.Planes
	if t.To.OneTable {
		layers, planes = 1, 1
	}
	size := t.To.TokensPerBlock
	blocks := make([]targetBlock, 0, len(t.To.Entries))
	for lane := range layers * planes {
		for seq, tokens := range t.Tokens {
			for start := tokens.First - tokens.First%size; start < tokens.End; start += size {
				inBlock := device.TokenRange{First: max(start, tokens.First), End: min(start+size, tokens.End)}
				blocks = append(blocks, targetBlock{
					entry:          t.To.Entries[len(blocks)],
					layer:          int32(lane / planes),
					plane:          int32(lane % planes),
					seq:            int32(seq),
					firstSlotToken: start,
					tokens:         inBlock,
				})
			}
		}
	}
	return blocks
}

// sortedByEntry is a radix sort, so that a route's time grows no faster than its blocks. It overwrites blocks.
func sortedByEntry(blocks []targetBlock) []targetBlock {
	sorted := make([]targetBlock, len(blocks))
	var usedBits uint32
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
