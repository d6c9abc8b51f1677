package trend

import (
	"slices"

	"scenariorunner/engine/internal/results"
)

// window is how many of a case's latest verdicts decide its change.
const window = 10

// classify gives a case's history, with no change if it has not failed lately. The history must have a verdict.
func classify(id string, history []verdict) results.TrendCase {
	c := results.TrendCase{ID: id, History: make([]results.Status, len(history))}
	for i, v := range history {
		c.History[i] = v.status
	}
	counted := discountWeakPasses(history)
	streaks, mixed := latestStreaks(counted)
	latest := streaks[0]
	c.Since = latest.since

	lastRun := len(history) - 1
	// A streak of two runs or more, between two others, is a bug that came and went. A single run is chance.
	changedOften := len(streaks) > 3 || len(streaks) == 3 && streaks[1].length == 1
	switch {
	case latest.failing && !judged(history[lastRun].status):
		c.Change = results.NotRun
	case latest.failing && !judged(counted[lastRun].status):
		c.Change = results.Unconfirmed
	case mixed || changedOften:
		c.Change = results.Unsteady
	case latest.failing && latest.length == 1 && latest.since > 1:
		c.Change = results.NewlyFailing
	case latest.failing:
		c.Change = results.StillFailing
	case len(streaks) > 1 && lastJudgedStatus(counted) == results.XFail:
		c.Change = results.Excused
	case len(streaks) > 1:
		c.Change = results.Fixed
	}
	return c
}

// discountWeakPasses blanks each pass after which some earlier failure has still not been made up for.
func discountWeakPasses(history []verdict) []verdict {
	counted := slices.Clone(history)
	var owed []results.Terms
	for i, v := range history {
		if v.status.FailsRun() {
			owed = append(owed, v.terms...)
			continue
		}
		owed = slices.DeleteFunc(owed, v.makesUpFor)
		if len(owed) > 0 {
			counted[i] = verdict{}
		}
	}
	return counted
}

// streak is a stretch of verdicts that are all failures, or all passes.
type streak struct {
	failing bool
	// since is the number of the streak's first run, and length counts its verdicts.
	since, length int
}

// latestStreaks gives the streaks that reach into the window, the newest first.
// It also reports whether a verdict in the window is mixed.
func latestStreaks(history []verdict) (streaks []streak, mixed bool) {
	seen := 0
	for i, v := range slices.Backward(history) {
		if !judged(v.status) {
			continue
		}
		seen++
		inWindow := seen <= window
		if v.mixed && inWindow {
			mixed = true
		}
		failing := v.status.FailsRun()
		if len(streaks) == 0 || streaks[len(streaks)-1].failing != failing {
			if !inWindow {
				break
			}
			streaks = append(streaks, streak{failing: failing})
		}
		oldest := &streaks[len(streaks)-1]
		oldest.since = i + 1
		oldest.length++
	}
	return streaks, mixed
}

func lastJudgedStatus(history []verdict) results.Status {
	for _, v := range slices.Backward(history) {
		if judged(v.status) {
			return v.status
		}
	}
	return ""
}
