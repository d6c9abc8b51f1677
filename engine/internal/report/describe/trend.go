package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
)

// Change spells a change in words, such as "newly failing".
func Change(change results.Change) string {
	return strings.ReplaceAll(string(change), "_", " ")
}

// When names a run of a series by its number and its start.
func When(t *results.Trend, number int) string {
	return fmt.Sprintf("run %d, %s", number, t.Runs[number-1].Started.Format("2006-01-02 15:04"))
}

// History names a case of a series, with the facts that explain its change.
func History(t *results.Trend, c results.TrendCase) string {
	switch c.Change {
	case results.Unconfirmed:
		return fmt.Sprintf("%s (failing since %s; it has passed only with emulation, fewer checks or other settings)",
			c.ID, When(t, c.Since))
	case results.Unsteady:
		var counts results.Summary
		for _, status := range c.History {
			counts.Add(status)
		}
		return fmt.Sprintf("%s (%s)", c.ID, InFull.Counts(counts))
	default:
		return fmt.Sprintf("%s (since %s)", c.ID, When(t, c.Since))
	}
}

// Loss gives the median of all values of a series but the last, and the fraction by which the last is worse.
func Loss(s results.Series) (loss, median float64) {
	last := len(s.Values) - 1
	if last == 0 {
		return 0, s.Values[0]
	}
	median = results.Median(slices.Sorted(slices.Values(s.Values[:last])))
	return results.Loss(s.LowerIsBetter, median, s.Values[last]), median
}

// Series gives a figure over time: its latest values as bars, and the last value against the earlier values.
func Series(t *results.Trend, s results.Series) string {
	const mostBars = 30
	latest := s.Values[max(len(s.Values)-mostBars, 0):]
	line := fmt.Sprintf("%s %s.%s %s %s", s.ID, s.Step, s.Field, sparkline(latest), Figure(latest[len(latest)-1]))
	switch loss, median := Loss(s); {
	case loss == 0 || median == 0:
		// There is no change, or no percentage can tell of it.
	case loss > 0:
		line += fmt.Sprintf(", %.1f%% worse than the earlier median of %s", 100*loss, Figure(median))
	default:
		line += fmt.Sprintf(", %.1f%% better than the earlier median of %s", -100*loss, Figure(median))
	}
	if lastRun := s.Runs[len(s.Runs)-1]; lastRun < len(t.Runs) {
		line += "; last measured in " + When(t, lastRun)
	}
	if s.Emulated {
		line += " (emulated)"
	}
	return line
}

// SeriesWorstFirst gives [Series] for each figure of a trend, from the greatest [Loss] to the least.
func SeriesWorstFirst(t *results.Trend) []string {
	sorted := slices.SortedStableFunc(slices.Values(t.Metrics), func(a, b results.Series) int {
		lossA, _ := Loss(a)
		lossB, _ := Loss(b)
		return cmp.Compare(lossB, lossA)
	})
	var lines []string
	for _, series := range sorted {
		lines = append(lines, Series(t, series))
	}
	return lines
}

// sparkline draws a bar for each value, from the lowest bar for the least value to the highest for the greatest.
func sparkline(values []float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	highestBar := len(bars) - 1
	low, high := slices.Min(values), slices.Max(values)
	var line strings.Builder
	for _, value := range values {
		height := 0
		if high > low {
			// Halves keep a difference of huge figures finite.
			fraction := (value/2 - low/2) / (high/2 - low/2)
			height = int(fraction * float64(highestBar))
		}
		line.WriteRune(bars[min(max(height, 0), highestBar)])
	}
	return line.String()
}
