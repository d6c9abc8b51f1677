package shrink

import (
	"math"
	"reflect"
	"slices"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// tolerance is how far the counts of a failure may move.
type tolerance uint8

const (
	// near allows an eighth, for bytes that agree by chance and for figures that vary from run to run.
	near tolerance = iota
	exact
	// smaller is near, or any lower count.
	smaller
	anyCounts
)

func (t tolerance) allows(was, now float64) bool {
	isNear := math.Abs(now-was) <= math.Abs(was)/8
	switch t {
	case exact:
		return now == was
	case smaller:
		return now < was || isNear
	}
	return isNear
}

// alike reports whether two failures show the same symptom, at whatever step. The second may be nil.
func alike(was, now *plan.Failure, t tolerance) bool {
	if now == nil || now.Code != was.Code || now.Title != was.Title {
		return false
	}
	if was.Code == ops.Crash {
		return true // A process may crash in the background, and any step may be the first to notice.
	}
	if now.Op != was.Op || now.Phase != was.Phase {
		return false
	}
	if t == anyCounts {
		return true
	}
	return damageOf(was.Rows) == damageOf(now.Rows) && slices.EqualFunc(counts(was), counts(now), t.allows)
}

// damage says which kinds of wrong rows a cache has. A failure's title may name only one of them.
type damage struct{ unwritten, misplaced, foreign, corrupt, stray bool }

func damageOf(rows *ops.RowCounts) damage {
	if rows == nil {
		return damage{}
	}
	return damage{rows.Unwritten > 0, rows.Misplaced > 0, rows.Foreign > 0, rows.Corrupt > 0, rows.Stray > 0}
}

// counts lists the whole numbers of a failure. Fractions are times and rates, which no two runs share.
func counts(f *plan.Failure) []float64 {
	counts := []float64{float64(f.Wrong), float64(f.Compared)}
	for _, seen := range f.Seen {
		if number, whole := seen.(int); whole {
			counts = append(counts, float64(number))
		} else if seen == true {
			counts = append(counts, 1)
		}
	}
	return counts
}

// wholeNumbersSeen lists the whole numbers among the values that an assertion or an `expect` did not accept.
func wholeNumbersSeen(f *plan.Failure) []int {
	var numbers []int
	for _, seen := range f.Seen {
		if number, whole := seen.(int); whole {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// failsAlike reports whether a candidate's run shows this run's symptom, and at the same step unless it is a crash.
func (out *outcome) failsAlike(now *outcome, c candidate) bool {
	if !alike(out.failure, now.failure, c.tolerance) {
		return false
	}
	return out.failedWith(ops.Crash) || c.original(now.step) == out.step
}

// recursIn reports whether a candidate's run shows this run's failure, with all of its causes.
func (out *outcome) recursIn(now *outcome, c candidate) bool {
	lostAnswer := out.causes.answered && !now.causes.answered
	if !out.failsAlike(now, c) || lostAnswer || !now.passed.hasAll(c.mustPass) {
		return false
	}
	if now.cutsOffVerdictOf(out, c) {
		return false
	}
	if c.originals != nil {
		return true // Unrolling keeps every cause.
	}
	if !out.failedWith(ops.Crash) && now.opensMoreThan(out) {
		return false
	}
	for id, cause := range out.causes.steps {
		if acts(cause) && !now.causes.include(id) {
			return false
		}
	}
	// Fewer rounds or items may leave a step as a cause, and yet have taken away the very instance that counted.
	lostInstance := len(now.causes.hops) < len(out.causes.hops) || len(now.causes.skipped) < len(out.causes.skipped)
	if lostInstance || c.sameItems && !now.hasCausingItemsOf(out) {
		return false
	}
	return out.causes.keepProportionsIn(&now.causes) && out.keepsCoverageIn(now)
}

// acts reports whether a step does more than hold other steps or give names.
func acts(in *plan.Instance) bool { return in.Body == nil && in.Op != grammar.Let }

// opensMoreThan reports whether a step leaves a request open in this run, and did not in an earlier run.
// It looks only at the messages that the forecast cannot pair.
func (out *outcome) opensMoreThan(earlier *outcome) bool {
	wasOpen := setOf(earlier.ids(earlier.history.Open()))
	unclear := setOf(out.unclearMessages())
	return slices.ContainsFunc(out.ids(out.history.Open()), func(id stepID) bool { return unclear[id] && !wasOpen[id] })
}

// stepItem identifies an instance by its step and by the items of the `each` keys that lead to it.
type stepItem struct {
	step stepID
	item string
}

func (t *trial) itemOf(e *effects.Event) stepItem { return stepItem{t.id(e.Planned), e.Item} }

// hasCausingItemsOf reports whether each item that was a cause in an earlier run still is a cause.
func (out *outcome) hasCausingItemsOf(earlier *outcome) bool {
	causing := map[stepItem]bool{}
	for e := range out.causes.events {
		causing[out.itemOf(e)] = true
	}
	for e := range earlier.causes.events {
		if acts(e.Instance) && !causing[earlier.itemOf(e)] {
			return false
		}
	}
	return true
}

// keepProportionsIn reports whether the causes' sizes are in the same order in a later run, since a message is
// truncated in any buffer that is too small. Where every number matters, no number may have moved.
func (c *causes) keepProportionsIn(now *causes) bool {
	var sizes []change
	for id, before := range c.steps {
		after := now.steps[id]
		for _, field := range before.Op.Args.Fields {
			if after == nil || !field.Is("shrinkable") {
				continue
			}
			was, is := field.In(before.Args.Elem()), field.In(after.Args.Elem())
			if c.numbersMatter && !reflect.DeepEqual(was.Interface(), is.Interface()) {
				return false
			}
			if field.Form.Kind == grammar.Size {
				sizes = append(sizes, change{was.Int(), is.Int()})
			}
		}
	}
	return keepOrder(sizes)
}

// change is a number in the best draft and in a candidate.
type change struct{ was, is int64 }

// keepOrder reports whether each number that was at least as large as another still is.
func keepOrder(changes []change) bool {
	for _, a := range changes {
		for _, b := range changes {
			if a.was >= b.was && a.is < b.is {
				return false
			}
		}
	}
	return true
}
