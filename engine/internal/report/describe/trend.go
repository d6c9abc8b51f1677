package describe

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
)

// Change gives "newly failing".
func Change(change results.Change) string { return strings.ReplaceAll(string(change), "_", " ") }

// When names a run of a series by its number and its start.
func When(t *results.Trend, number int) string {
	return fmt.Sprintf("run %d, %s", number, t.Runs[number-1].Started.Format("2006-01-02 15:04"))
}

// History gives a case of a series with what explains its change.
func History(t *results.Trend, c results.TrendCase) string {
	if c.Change == results.Unconfirmed {
		return fmt.Sprintf("%s (failing since %s; it has passed only with emulation, fewer checks or other settings)",
			c.ID, When(t, c.Since))
	}
	if c.Change != results.Unsteady {
		return fmt.Sprintf("%s (since %s)", c.ID, When(t, c.Since))
	}
	var counts results.Summary
	for _, status := range c.History {
		counts.Add(status)
	}
	return fmt.Sprintf("%s (%s)", c.ID, Counts(counts))
}

// Loss is the fraction by which the last value of a series is worse than the median of those before it.
func Loss(s results.Series) (loss, median float64) {
	before := slices.Sorted(slices.Values(s.Values[:len(s.Values)-1]))
	if len(before) == 0 {
		return 0, s.Values[0]
	}
	median = results.Median(before)
	return results.Loss(s.LowerIsBetter, median, s.Values[len(before)]), median
}

// Series gives a figure over time: its latest values as bars, and the last against those before.
func Series(t *results.Trend, s results.Series) string {
	const mostBars = 30
	bars, latest := []rune("▁▂▃▄▅▆▇█"), s.Values[max(len(s.Values)-mostBars, 0):]
	low, high := slices.Min(latest), slices.Max(latest)
	var line strings.Builder
	fmt.Fprintf(&line, "%s %s.%s ", s.ID, s.Step, s.Field)
	for _, v := range latest {
		height := 0
		if high > low {
			height = int((v/2 - low/2) / (high/2 - low/2) * float64(len(bars)-1))
		}
		line.WriteRune(bars[min(max(height, 0), len(bars)-1)])
	}
	line.WriteString(" " + Figure(latest[len(latest)-1]))
	switch loss, median := Loss(s); {
	case loss == 0 || median == 0:
	case loss > 0:
		fmt.Fprintf(&line, ", %.1f%% worse than the earlier median of %s", 100*loss, Figure(median))
	default:
		fmt.Fprintf(&line, ", %.1f%% better than the earlier median of %s", -100*loss, Figure(median))
	}
	if last := s.Runs[len(s.Runs)-1]; last < len(t.Runs) {
		line.WriteString("; last measured in " + When(t, last))
	}
	if s.Emulated {
		line.WriteString(" (emulated)")
	}
	return line.String()
}
