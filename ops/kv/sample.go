package kv

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// pattern is how the tokens of a generated list are spread.
type pattern string

const (
	scatter pattern = "scatter"
	runs    pattern = "runs"
)

// The shape of the runs pattern, which follows what sparse attention keeps.
const (
	shortestRun, longestRun = 48, 80
	// recentTokens at the end of a sequence are always kept.
	recentTokens = 32
)

// sampler draws increasing lists of tokens.
type sampler struct {
	random *rand.Rand
	// taken has a bit for each token. It is kept between draws to spare allocations.
	taken []uint64
}

// newRandom makes a generator. Each stream of a seed gives different numbers.
func newRandom(seed uint64, stream int64) *rand.Rand {
	return rand.New(rand.NewPCG(seed^uint64(stream)*0x9e3779b97f4a7c15, 0x6b76))
}

// draw fills list with distinct tokens below length, which is at least len(list).
func (s *sampler) draw(p pattern, list []int32, length int) {
	if p == runs {
		s.runs(list, length)
	} else {
		s.scatter(list, length)
	}
}

// scatter makes every subset equally likely, by Floyd's method: one draw for each kept token.
func (s *sampler) scatter(list []int32, length int) {
	words := (length + 63) / 64
	s.taken = slices.Grow(s.taken[:0], words)[:words]
	taken := s.taken
	clear(taken)
	for last := uint(length - len(list)); last < uint(length); last++ {
		token := s.random.UintN(last + 1)
		// If the token is taken already, last is taken in its place. A branch on that would often be mispredicted.
		wasTaken := taken[token/64] >> (token % 64) & 1
		taken[token/64] |= 1 << (token % 64)
		taken[last/64] |= wasTaken << (last % 64)
	}

	// Reading the bits in order gives an increasing list.
	list = list[:0]
	for i, word := range taken {
		for ; word != 0; word &= word - 1 {
			list = append(list, int32(i*64+bits.TrailingZeros64(word)))
		}
	}
}

// runs cuts the list into runs, and spreads the dropped tokens over the gaps before them.
func (s *sampler) runs(list []int32, length int) {
	dropped := length - len(list)
	earlySlots := max(0, len(list)-recentTokens)

	// Run i ends at slot ends[i], and skips[i] tokens in all are dropped before it.
	var ends, skips []int
	for end := 0; end < earlySlots; {
		runLength := shortestRun + s.random.IntN(longestRun-shortestRun+1)
		end = min(earlySlots, end+runLength)
		ends = append(ends, end)
		skips = append(skips, s.random.IntN(dropped+1))
	}
	slices.Sort(skips)
	// The recent tokens are the last run, and follow all the dropped tokens.
	ends = append(ends, len(list))
	skips = append(skips, dropped)

	slot := 0
	for i, end := range ends {
		for ; slot < end; slot++ {
			list[slot] = int32(slot + skips[i])
		}
	}
}
