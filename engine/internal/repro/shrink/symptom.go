package shrink

import (
	"cmp"
	"math"
	"slices"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/schema/grammar"
)

// tolerance is how far the counts of a failure may move.
type tolerance uint8

const (
	// near allows for the bytes that agree by chance, and for figures that vary from run to run.
	near tolerance = iota
	exact
	smaller
	anyCounts
)

// alike reports whether two failures show the same symptom, wherever they do.
func alike(was, now *plan.Failure, t tolerance) bool {
	return now != nil && now.Op == was.Op && now.Code == was.Code && now.Title == was.Title && now.Phase == was.Phase &&
		(t == anyCounts || slices.EqualFunc(counts(was), counts(now), func(was, is float64) bool {
			return is == was || t == smaller && is < was || t != exact && math.Abs(is-was) <= math.Abs(was)/8
		}))
}

// counts lists the whole numbers of a failure. Fractions are times and rates, which no two runs share.
func counts(f *plan.Failure) []float64 {
	counts := []float64{float64(f.Wrong), float64(f.Compared)}
	for _, seen := range f.Seen {
		if n, whole := seen.(int); whole {
			counts = append(counts, float64(n))
		} else if seen == true {
			counts = append(counts, 1)
		}
	}
	return counts
}

// recurs reports whether a candidate's run shows the same failure, at the same step with all of its causes, and no new open request.
func (out *outcome) recurs(now *outcome, c candidate) bool {
	if !alike(out.failure, now.failure, c.tolerance) || cmp.Or(c.was[now.step], now.step) != out.step || out.answered && !now.answered {
		return false
	}
	if c.was != nil {
		return true
	}
	for _, e := range now.history.Open() {
		if !slices.ContainsFunc(out.history.Open(), func(was *effects.Event) bool { return out.id(was.Planned) == now.id(e.Planned) }) {
			return false
		}
	}
	for id, cause := range out.causing {
		if now.causing[id] == nil && cause.Body == nil && cause.Op != grammar.Let {
			return false
		}
	}
	// Fewer rounds or items may leave a step as a cause, and yet have taken away the very one that counted.
	return len(now.hops) >= len(out.hops) && len(now.skipped) >= len(out.skipped) && (!c.sameItems || now.hasItemsOf(out)) && out.proportions(now.causes)
}

// hasItemsOf reports whether each item that was a cause in an earlier run still is one.
func (out *outcome) hasItemsOf(earlier *outcome) bool {
	type item struct {
		step stepID
		name string
	}
	has := map[item]bool{}
	for e := range out.kept {
		has[item{out.id(e.Planned), e.Item}] = true
	}
	for e := range earlier.kept {
		if e.Body == nil && e.Op != grammar.Let && !has[item{earlier.id(e.Planned), e.Item}] {
			return false
		}
	}
	return true
}
