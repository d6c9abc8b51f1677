package console

import (
	"cmp"
	"fmt"
	"slices"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// trend shows the figures of a series, the worst first, and the cases that have changed.
func (c *Console) trend(t *results.Trend) {
	c.screen.labelled(dim, "trend", fmt.Sprintf("from %s to %s", describe.When(t, 1), describe.When(t, len(t.Runs))))
	var gaps, figures []string
	for i, run := range t.Runs[:len(t.Runs)-1] {
		if run.Gap != "" {
			gaps = append(gaps, describe.When(t, i+1)+": "+run.Gap)
		}
	}
	c.list(yellow, "incomplete", gaps)
	for _, s := range slices.SortedStableFunc(slices.Values(t.Metrics), func(a, b results.Series) int {
		lossA, _ := describe.Loss(a)
		lossB, _ := describe.Loss(b)
		return cmp.Compare(lossB, lossA)
	}) {
		figures = append(figures, describe.Series(t, s))
	}
	c.list(dim, "metric", figures)
	for _, change := range slices.Backward(results.Changes) {
		var lines []string
		for _, history := range t.Cases {
			if history.Change == change {
				lines = append(lines, describe.History(t, history))
			}
		}
		c.list(cmp.Or(changeColours[change], red), describe.Change(change), lines)
	}
}

var changeColours = map[results.Change]colour{
	results.Fixed: green, results.Unsteady: yellow, results.Excused: yellow,
}
