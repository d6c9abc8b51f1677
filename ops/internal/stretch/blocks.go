package stretch

import (
	"math/bits"

	"scenariorunner/native/device"
)

// blockTokens is the range of tokens that the transfer writes into one block of the target.
type blockTokens struct {
	device.TokenRange
	seq int
	// firstSlotToken is the token of the block's first slot. It precedes First if the transfer starts mid-block.
	firstSlotToken int64
}

// tokensOfBlocks lists the tokens of the target's blocks in one layer and plane, in the order of their entries.
func tokensOfBlocks(t *device.Transfer) []blockTokens {
	size := t.To.TokensPerBlock
	var blocks []blockTokens
	for seq, tokens := range t.Tokens {
		for start := tokens.First - tokens.First%size; start < tokens.End; start += size {
			inBlock := device.TokenRange{First: max(start, tokens.First), End: min(start+size, tokens.End)}
			blocks = append(blocks, blockTokens{TokenRange: inBlock, seq: seq, firstSlotToken: start})
		}
	}
	return blocks
}

// ascending gives the indices of distinct entries, from the lowest entry to the highest.
// It is several times as quick as a sort: it sets a bit for each entry, and counts the bits below that.
func ascending(entries device.Entries) []uint32 {
	// The words of the secondary pool follow those of the primary.
	var poolWords [2]uint32
	for _, e := range entries {
		if pool, word := e/device.SecondaryBit, e%device.SecondaryBit/64; word >= poolWords[pool] {
			poolWords[pool] = word + 1
		}
	}
	bitOf := func(e uint32) (word uint32, bit uint64) {
		return e/device.SecondaryBit*poolWords[0] + e%device.SecondaryBit/64, 1 << (e % 64)
	}

	present := make([]uint64, poolWords[0]+poolWords[1])
	for _, e := range entries {
		word, bit := bitOf(e)
		present[word] |= bit
	}
	inEarlierWords := make([]int32, len(present))
	for word := 1; word < len(present); word++ {
		inEarlierWords[word] = inEarlierWords[word-1] + int32(bits.OnesCount64(present[word-1]))
	}

	indices := make([]uint32, len(entries))
	for i, e := range entries {
		word, bit := bitOf(e)
		lower := int(inEarlierWords[word]) + bits.OnesCount64(present[word]&(bit-1))
		indices[lower] = uint32(i)
	}
	return indices
}
