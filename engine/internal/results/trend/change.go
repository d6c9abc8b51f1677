package trend

import (
	"slices"

	"scenariorunner/engine/internal/results"
)

// window is how many of a case's latest verdicts decide its change.
const window = 10

// judged reports whether a status says anything of the code under test.
func judged(s results.Status) bool { return s != "" && s != results.Skip && s != results.Unfinished }

// streak is a stretch of verdicts that are all failures, or none. since is the number of its first run.
type streak struct {
	failing       bool
	since, length int
}

// latestStreaks gives those that reach into the window, the newest first, and whether a verdict there is mixed.
func latestStreaks(history []verdict) (streaks []streak, mixed bool) {
	seen := 0
	for i, v := range slices.Backward(history) {
		if !judged(v.status) {
			continue
		}
		seen++
		mixed = mixed || v.mixed && seen <= window
		if n := len(streaks); n == 0 || streaks[n-1].failing != v.status.FailsRun() {
			if seen > window {
				break
			}
			streaks = append(streaks, streak{failing: v.status.FailsRun()})
		}
		oldest := &streaks[len(streaks)-1]
		oldest.since, oldest.length = i+1, oldest.length+1
	}
	return streaks, mixed
}

// discountWeakPasses takes out the passes that do not meet the terms of the failures before them.
func discountWeakPasses(history []verdict) []verdict {
	counted := slices.Clone(history)
	var demanded *results.Terms
	for i, v := range history {
		switch {
		case !judged(v.status):
		case v.status.FailsRun() && demanded != nil:
			demanded = new(demanded.And(*v.terms))
		case v.status.FailsRun():
			demanded = v.terms
		case demanded != nil && v.terms.Shortfall(*demanded) != "":
			counted[i] = verdict{}
		default:
			demanded = nil
		}
	}
	return counted
}

// classify gives a case's history, with no change if it has not failed lately. It must have a verdict.
func classify(id string, history []verdict) results.TrendCase {
	c := results.TrendCase{ID: id, History: make([]results.Status, len(history))}
	for i, v := range history {
		c.History[i] = v.status
	}
	counted := discountWeakPasses(history)
	streaks, mixed := latestStreaks(counted)
	latest := streaks[0]
	c.Since = latest.since
	last := len(history) - 1
	switch {
	case latest.failing && !judged(history[last].status):
		c.Change = results.NotRun
	case latest.failing && !judged(counted[last].status):
		c.Change = results.Unconfirmed
	// One stretch of two runs or more is a bug that came and went. A single run is chance.
	case mixed || len(streaks) > 3 || len(streaks) == 3 && streaks[1].length == 1:
		c.Change = results.Unsteady
	case latest.failing && latest.length == 1 && latest.since > 1:
		c.Change = results.NewlyFailing
	case latest.failing:
		c.Change = results.StillFailing
	case len(streaks) > 1 && lastVerdict(counted) == results.XFail:
		c.Change = results.Excused
	case len(streaks) > 1:
		c.Change = results.Fixed
	}
	return c
}

func lastVerdict(history []verdict) results.Status {
	for _, v := range slices.Backward(history) {
		if judged(v.status) {
			return v.status
		}
	}
	return ""
}
