package stretch

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
)

// The tests of package kv check the stretches themselves, against rows that are found one by one.

func TestEntriesOfBothPoolsAreOrdered(t *testing.T) {
	entry := rapid.Custom(func(t *rapid.T) uint32 {
		return rapid.Uint32Range(0, 1).Draw(t, "pool")*device.SecondaryBit + rapid.Uint32Max(1<<16).Draw(t, "block")
	})
	rapid.Check(t, func(t *rapid.T) {
		entries := rapid.SliceOfDistinct(entry, rapid.ID).Draw(t, "entries")
		var got []uint32
		for _, index := range ascending(entries) {
			got = append(got, entries[index])
		}
		if !slices.Equal(got, slices.Sorted(slices.Values(entries))) {
			t.Fatalf("got %v", got)
		}
	})
}
