package stretch

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// The tests of package kv check the stretches themselves, against rows that are found one by one.

func TestTargetsAreSortedByEveryBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var blocks []targetBlock
		for i, e := range rapid.SliceOf(rapid.Uint32()).Draw(t, "entries") {
			blocks = append(blocks, targetBlock{entry: e, seq: int32(i)})
		}
		byEntry := func(a, b targetBlock) int { return cmp.Compare(a.entry, b.entry) }
		want := slices.SortedStableFunc(slices.Values(blocks), byEntry)
		if got := sortedByEntry(blocks); !slices.Equal(got, want) {
			t.Fatalf("got %v", got)
		}
	})
}
