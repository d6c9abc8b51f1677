package minimize

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func upTo(n int) []int {
	var list []int
	for i := range n {
		list = append(list, i)
	}
	return list
}

var listParts = Parts[[]int]{
	Count:   func(list []int) int { return len(list) },
	Without: func(list []int, from, to int) []int { return slices.Concat(list[:from], list[to:]) },
}

// thinned gives the smallest part of a list that fails.
func thinned(budget context.Context, whole []int, fails func([]int) bool) []int {
	m := &Minimizer[[]int]{Budget: budget, Best: whole, Fails: fails}
	m.Settle(func() { m.Thin(listParts) }, func() { m.ThinNeighbors(listParts) })
	return m.Best
}

// lowered gives the lowest number that fails.
func lowered(start, floor int64, fails func(int64) bool) int64 {
	m := &Minimizer[int64]{Budget: context.Background(), Best: start, Fails: fails}
	m.Lower(start, floor, func(_, number int64) int64 { return number })
	return m.Best
}

func TestThinFindsExactlyTheNeededPartsInFewTries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 500).Draw(t, "parts")
		needed := rapid.SliceOfNDistinct(rapid.IntRange(0, n-1), 0, min(n, 10), rapid.ID).Draw(t, "needed")
		slices.Sort(needed)
		tries := 0
		best := thinned(context.Background(), upTo(n), func(list []int) bool {
			tries++
			return !slices.ContainsFunc(needed, func(part int) bool { return !slices.Contains(list, part) })
		})
		if !slices.Equal(best, needed) {
			t.Fatalf("it kept %v", best)
		}
		if most := 4 * (len(needed) + 1) * (bits.Len(uint(n)) + 3); tries > most {
			t.Fatalf("it took %d tries, more than %d", tries, most)
		}
	})
}

// Whatever fails, the result does, and it passes without any one of its parts.
func TestThinEndsAtALocalMinimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := upTo(rapid.IntRange(1, 60).Draw(t, "parts"))
		salt := rapid.Uint64().Draw(t, "salt")
		fails := func(list []int) bool {
			hash := salt
			for _, part := range list {
				hash = (hash ^ uint64(part+1)) * 0x9e3779b97f4a7c15
			}
			return len(list) == len(whole) || len(list) > 0 && hash>>62 == 0
		}
		best := thinned(context.Background(), whole, fails)
		if !fails(best) || !slices.IsSorted(best) {
			t.Fatalf("%v does not fail", best)
		}
		for i := range best {
			if fails(listParts.Without(best, i, i+1)) {
				t.Fatalf("%v could lose its part %d", best, i)
			}
		}
	})
}

func TestNeighborsThatOnlyGoTogetherAreDropped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 40).Draw(t, "parts")
		first := rapid.IntRange(0, n-2).Draw(t, "pair")
		withoutPair := slices.Delete(upTo(n), first, first+2)
		best := thinned(context.Background(), upTo(n), func(list []int) bool { return slices.Equal(list, withoutPair) })
		if len(best) != n-2 {
			t.Fatalf("it kept %v", best)
		}
	})
}

func TestLowerFindsTheThreshold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.Int64Range(1, math.MaxInt64).Draw(t, "start")
		threshold := rapid.Int64Range(1, start).Draw(t, "threshold")
		floor := rapid.Int64Range(1, min(start, 100)).Draw(t, "floor")
		best := lowered(start, floor, func(n int64) bool { return n >= threshold })
		if best != max(threshold, floor) {
			t.Fatalf("it found %d", best)
		}
	})
}

func TestLowerKeepsAnAlignment(t *testing.T) {
	best := lowered(3<<20, 1, func(n int64) bool { return n%4096 == 0 })
	if best != 4096 {
		t.Errorf("it found %d", best)
	}
}

func TestASpentBudgetEndsTheSearchWithAValueThatFails(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget, spend := context.WithCancel(context.Background())
		defer spend()
		triesLeft := rapid.IntRange(1, 20).Draw(t, "tries")
		best := thinned(budget, upTo(100), func(list []int) bool {
			triesLeft--
			if triesLeft == 0 {
				spend()
			}
			return slices.Contains(list, 3) && slices.Contains(list, 77)
		})
		if triesLeft < 0 || !slices.Contains(best, 3) || !slices.Contains(best, 77) {
			t.Fatalf("with %d tries left it has %v", triesLeft, best)
		}
	})
}

func TestRepeatStopsAtEitherLimit(t *testing.T) {
	everyThirdRun := func() func() bool {
		runs := 0
		return func() bool {
			runs++
			return runs%3 == 0
		}
	}
	tally := Repeat(context.Background(), Tally{Failures: 2, Passes: 9}, everyThirdRun())
	if tally != (Tally{Failures: 2, Passes: 4}) || tally.RunsFor(4) != 12 {
		t.Errorf("it counted %+v, and needs %d runs for four failures", tally, tally.RunsFor(4))
	}
	tally = Repeat(context.Background(), Tally{Failures: 2, Passes: 3}, everyThirdRun())
	if tally != (Tally{Failures: 1, Passes: 3}) {
		t.Errorf("it counted %+v", tally)
	}
}
