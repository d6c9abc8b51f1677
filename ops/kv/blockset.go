package kv

import (
	"math"
	"math/bits"

	"scenariorunner/native/device"
)

// blockSet has a bit for each block of both pools.
type blockSet [2][]uint64

// add adds blocks, and lists each that the set had already.
func (s *blockSet) add(entries device.Entries) (repeated []entry) {
	for _, e := range entries {
		pool, word := entry(e).pool(), int(entry(e).block()/64)
		if word >= len(s[pool]) {
			s[pool] = append(s[pool], make([]uint64, word+1-len(s[pool]))...)
		}
		bit := uint64(1) << (e % 64)
		if s[pool][word]&bit != 0 {
			repeated = append(repeated, entry(e))
		}
		s[pool][word] |= bit
	}
	return repeated
}

// appendMissing appends a pool's blocks from first up to end that the set lacks. first is a multiple of 64.
func (s *blockSet) appendMissing(list []entry, pool int, first, end int64) []entry {
	for start := first; start < end; start += 64 {
		missing := uint64(math.MaxUint64) >> max(0, start+64-end)
		if word := start / 64; word < int64(len(s[pool])) {
			missing &^= s[pool][word]
		}
		base := entry(int64(pool)*device.SecondaryBit + start)
		for ; missing != 0; missing &= missing - 1 {
			list = append(list, base+entry(bits.TrailingZeros64(missing)))
		}
	}
	return list
}
