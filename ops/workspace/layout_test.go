package workspace

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/ops"
)

func TestLayOutAgreesWithUnboundedArithmetic(t *testing.T) {
	size := rapid.OneOf(rapid.Int64Range(0, 1000), rapid.Int64Min(0), rapid.Int64Min(math.MaxInt64-1000))
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(size, 0, 5).Draw(t, "sizes")
		align := int64(1) << rapid.IntRange(0, 62).Draw(t, "shift")
		offsets, total, err := layOut(sizes, align)

		want := new(big.Int)
		mask := big.NewInt(align - 1)
		for i, size := range sizes {
			if err == nil && offsets[i] != want.Int64() {
				t.Fatalf("tensor %d is at %d, want %v", i, offsets[i], want)
			}
			want.Add(want, big.NewInt(size))
			// Round up to the alignment.
			want.Add(want, mask)
			want.AndNot(want, mask)
		}
		if want.IsInt64() {
			if err != nil || total != want.Int64() {
				t.Fatalf("got %d, %v; want %v", total, err, want)
			}
		} else if err == nil || ops.Classify(err).Code != ops.Invalid || ops.Classify(err).Mistake {
			t.Fatalf("got %d, %v; want the code invalid", total, err)
		}
	})
}
