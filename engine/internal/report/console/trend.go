package console

import (
	"fmt"
	"slices"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// showTrend shows a series of runs. The changes that most need a look come last, where they stay on the screen.
func (c *Console) showTrend(t *results.Trend) {
	c.screen.labelled(dim, "trend", fmt.Sprintf("from %s to %s", describe.When(t, 1), describe.When(t, len(t.Runs))))
	c.showList(yellow, "incomplete", earlierGaps(t))
	c.showList(dim, "metric", describe.SeriesWorstFirst(t))
	for _, change := range slices.Backward(results.Changes) {
		var lines []string
		for _, history := range t.Cases {
			if history.Change == change {
				lines = append(lines, describe.History(t, history))
			}
		}
		c.showList(colourOfChange(change), describe.Change(change), lines)
	}
}

// earlierGaps names the runs that were not whole. The last run's gaps have lines of their own.
func earlierGaps(t *results.Trend) []string {
	var gaps []string
	for i, run := range t.Runs[:len(t.Runs)-1] {
		if run.Gap != "" {
			gaps = append(gaps, describe.When(t, i+1)+": "+run.Gap)
		}
	}
	return gaps
}

func colourOfChange(change results.Change) colour {
	switch change {
	case results.Fixed:
		return green
	case results.Unsteady, results.Excused:
		return yellow
	default:
		return red
	}
}
