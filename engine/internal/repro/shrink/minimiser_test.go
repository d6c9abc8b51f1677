package shrink

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func upTo(n int) (list []int) {
	for i := range n {
		list = append(list, i)
	}
	return list
}

func thinList(m *minimiser[[]int]) {
	m.settle(func() {
		m.thin(func(list []int) int { return len(list) }, func(list []int, from, to int) []int { return slices.Concat(list[:from], list[to:]) })
	})
}

func TestThinFindsExactlyTheNeededPartsInFewTries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 500).Draw(t, "parts")
		needed := slices.Sorted(slices.Values(rapid.SliceOfNDistinct(rapid.IntRange(0, n-1), 0, min(n, 10), rapid.ID).Draw(t, "needed")))
		tries := 0
		m := &minimiser[[]int]{budget: context.Background(), best: upTo(n), holds: func(list []int) bool {
			tries++
			return !slices.ContainsFunc(needed, func(part int) bool { return !slices.Contains(list, part) })
		}}
		if thinList(m); !slices.Equal(m.best, needed) {
			t.Fatalf("it kept %v", m.best)
		}
		if most := 4 * (len(needed) + 1) * (bits.Len(uint(n)) + 3); tries > most {
			t.Fatalf("it took %d tries, more than %d", tries, most)
		}
	})
}

// Whatever the predicate, the result satisfies it, and loses that by any one part.
func TestThinEndsAtALocalMinimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := upTo(rapid.IntRange(1, 60).Draw(t, "parts"))
		salt := rapid.Uint64().Draw(t, "salt")
		holds := func(list []int) bool {
			hash := salt
			for _, part := range list {
				hash = (hash ^ uint64(part+1)) * 0x9e3779b97f4a7c15
			}
			return len(list) == len(whole) || len(list) > 0 && hash>>62 == 0
		}
		m := &minimiser[[]int]{budget: context.Background(), best: whole, holds: holds}
		if thinList(m); !holds(m.best) || !slices.IsSorted(m.best) {
			t.Fatalf("%v does not hold", m.best)
		}
		for i := range m.best {
			if holds(slices.Concat(m.best[:i], m.best[i+1:])) {
				t.Fatalf("%v could lose its part %d", m.best, i)
			}
		}
	})
}

func TestThinDropsNeighboursThatOnlyGoTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 40).Draw(t, "parts")
		first := rapid.IntRange(0, n-2).Draw(t, "pair")
		without := slices.Delete(upTo(n), first, first+2)
		m := &minimiser[[]int]{budget: context.Background(), best: upTo(n), holds: func(list []int) bool { return slices.Equal(list, without) }}
		if thinList(m); len(m.best) != n-2 {
			t.Fatalf("it kept %v", m.best)
		}
	})
}

func TestLowerFindsTheThreshold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.Int64Range(1, math.MaxInt64).Draw(t, "start")
		threshold, floor := rapid.Int64Range(1, start).Draw(t, "threshold"), rapid.Int64Range(1, min(start, 100)).Draw(t, "floor")
		m := &minimiser[int64]{budget: context.Background(), best: start, holds: func(n int64) bool { return n >= threshold }}
		if m.lower(start, floor, func(_, n int64) int64 { return n }); m.best != max(threshold, floor) {
			t.Fatalf("it found %d", m.best)
		}
	})
}

func TestLowerKeepsAnAlignment(t *testing.T) {
	m := &minimiser[int64]{budget: context.Background(), best: 3 << 20, holds: func(n int64) bool { return n%4096 == 0 }}
	if m.lower(m.best, 1, func(_, n int64) int64 { return n }); m.best != 4096 {
		t.Errorf("it found %d", m.best)
	}
}

func TestASpentBudgetEndsTheSearchWithAGoodValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget, spend := context.WithCancel(context.Background())
		defer spend()
		left := rapid.IntRange(1, 20).Draw(t, "tries")
		m := &minimiser[[]int]{budget: budget, best: upTo(100), holds: func(list []int) bool {
			if left--; left == 0 {
				spend()
			}
			return slices.Contains(list, 3) && slices.Contains(list, 77)
		}}
		if thinList(m); left < 0 || !slices.Contains(m.best, 3) || !slices.Contains(m.best, 77) {
			t.Fatalf("with %d tries left it has %v", left, m.best)
		}
	})
}
