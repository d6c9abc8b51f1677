package shrink

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/ops"
)

// Views and pieces have offsets, which shrink does not lower. So a smaller size may open a gap that no step writes,
// and the data then differs without any bug. This file refuses such a candidate.
//
// It lays the buffers, views and pieces of the causes along one axis, each from the start of its allocation.
// Each offset is then covered by a combination of steps. A candidate may lose combinations, but must gain none.
//
//	want   |===============|      |===============|
//	views  |=======|=======|      |==|    |==|       "want, and no view" is new

// coverer is a step that chooses ranges of bytes. A transfer's remote pieces count apart from its local ones.
type coverer struct {
	step   stepID
	remote bool
}

// keepsCoverageIn reports whether a candidate's run covers the compared bytes as this run does.
func (out *outcome) keepsCoverageIn(now *outcome) bool {
	if !out.failedWith(ops.Mismatch) {
		return true
	}
	ranges := out.rangesOfCauses()
	hasParts := slices.ContainsFunc(ranges, func(r effects.Range) bool { return r.Part })
	if !hasParts && !out.blamesCompiledCode() {
		return true
	}
	before := out.combinations(ranges)
	for _, combination := range now.combinations(now.rangesOfCauses()) {
		if !containsCombination(before, combination) {
			return false
		}
	}
	return true
}

func (out *outcome) rangesOfCauses() []effects.Range {
	var ranges []effects.Range
	for e := range out.causes.events {
		ranges = append(ranges, out.history.Ranges(e)...)
	}
	return ranges
}

// combinations lists the distinct sets of coverers that some offset has.
func (out *outcome) combinations(ranges []effects.Range) []map[coverer]bool {
	type edge struct {
		of     coverer
		change int
	}
	edgesAt := map[int64][]edge{}
	for _, r := range ranges {
		of := coverer{out.id(r.From.Planned), r.Remote}
		edgesAt[r.Start] = append(edgesAt[r.Start], edge{of, +1})
		edgesAt[r.End] = append(edgesAt[r.End], edge{of, -1})
	}

	var found []map[coverer]bool
	depths := map[coverer]int{}
	for _, offset := range slices.Sorted(maps.Keys(edgesAt)) {
		for _, e := range edgesAt[offset] {
			depths[e.of] += e.change
		}
		covering := map[coverer]bool{}
		for of, depth := range depths {
			if depth > 0 {
				covering[of] = true
			}
		}
		if !containsCombination(found, covering) {
			found = append(found, covering)
		}
	}
	return found
}

func containsCombination(all []map[coverer]bool, wanted map[coverer]bool) bool {
	return slices.ContainsFunc(all, func(other map[coverer]bool) bool { return maps.Equal(other, wanted) })
}
