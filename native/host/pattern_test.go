package host

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"testing"

	"scenariorunner/native/device"
)

const pageWords = 1024

func seeded(seed uint64) device.Pattern { return device.Pattern{Kind: device.Seeded, Value: seed} }

func generate(p device.Pattern, offset int64, size int) []byte {
	data := make([]byte, size)
	Generate(data, p, offset)
	return data
}

func words(seed uint64, firstPage, pages int) []uint32 {
	data := generate(seeded(seed), int64(firstPage)*4*pageWords, pages*4*pageWords)
	all := make([]uint32, len(data)/4)
	for i := range all {
		all[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return all
}

// Scenarios and saved files depend on these bytes: never update them.
func TestSeededBytesAreFrozen(t *testing.T) {
	for _, golden := range []struct {
		seed   uint64
		offset int64
		bytes  string
	}{
		{0, 0, "ba7928ab3c6be0114dc5c40514bcae48"},
		{1, 0, "464ff5a685a128473b550bf58677e6b5"},
		{1, 4089, "ec561034f0ca766c17d62a28012a2caa"},
		{42, 5368709120, "b9b77f12833a2377eca7a93674e6d627"},
		{18446744073709551615, 4611686018427387905, "da85524c910ad3364fa19389e8579ae5"},
	} {
		if got := hex.EncodeToString(generate(seeded(golden.seed), golden.offset, 16)); got != golden.bytes {
			t.Errorf("seed %d at %d gives %s, want %s", golden.seed, golden.offset, got, golden.bytes)
		}
	}
}

func TestSeededPairsOfBytesAreUniform(t *testing.T) {
	data := generate(seeded(1), 0, 16<<20)
	// The lags reach the same word, the next word, the next row of a tensor and the next page.
	for _, lag := range []int{1, 2, 3, 4, 8, 256, 4096} {
		var counts [1 << 16]float64
		pairs := len(data) - lag
		for i := range pairs {
			counts[int(data[i])<<8|int(data[i+lag])]++
		}
		mean := float64(pairs) / float64(len(counts))
		var chiSquared float64
		for _, count := range counts {
			chiSquared += (count - mean) * (count - mean) / mean
		}
		z := (chiSquared - float64(len(counts)-1)) / math.Sqrt(2*float64(len(counts)))
		if math.Abs(z) > 5 {
			t.Errorf("bytes %d apart are %.1f standard deviations from uniform", lag, z)
		}
	}
}

func TestNeighbouringSeedsFlipHalfTheBits(t *testing.T) {
	base := words(0, 0, 16)
	for bit := range 64 {
		flipped := 0
		for i, word := range words(1<<bit, 0, 16) {
			flipped += bits.OnesCount32(word ^ base[i])
		}
		if share := float64(flipped) / float64(32*len(base)); math.Abs(share-0.5) > 0.004 {
			t.Errorf("bit %d of the seed flips %.4f of the output", bit, share)
		}
	}
}

// A page that was a shift or a permutation of another, or a seed whose stream
// was a shift of another's, would repeat words by the thousand.
func TestPagesShareWordsOnlyByChance(t *testing.T) {
	const seeds, pages = 8, 128
	pageOf := map[uint32]int{}
	shared := map[[2]int]int{}
	repeats := 0
	for seed := range seeds {
		for i, word := range words(uint64(seed)*0x9e3779b97f4a7c15, 0, pages) {
			page := seed*pages + i/pageWords
			if other, seen := pageOf[word]; seen {
				repeats++
				pair := [2]int{other, page}
				shared[pair]++
				if shared[pair] > 2 {
					t.Fatalf("pages %d and %d share several words", other, page)
				}
			}
			pageOf[word] = page
		}
	}
	// Among 2^20 random words, 128 repeat.
	if repeats < 80 || repeats > 180 {
		t.Errorf("%d words repeat, want about 128", repeats)
	}
}
