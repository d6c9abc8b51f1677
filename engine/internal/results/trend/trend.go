// Package trend takes the results of many runs as a series in time.
package trend

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// Builder collects a series. It keeps the newest run whole, and only a digest of the others. The zero value is empty.
type Builder struct {
	runs   []*runDigest
	newest *results.Run
}

// runDigest is all that a trend needs of one run.
type runDigest struct {
	results.TrendRun
	// verdicts has an entry for each case's id.
	verdicts map[string]verdict
	// medians holds the median of each figure over the run's rounds and machines.
	medians map[figure]float64
}

// figure identifies a series of measurements.
type figure struct {
	id, step, field         string
	emulated, lowerIsBetter bool
}

// Add takes one whole run, or one merge. Runs may come in any order.
func (b *Builder) Add(file string, run *results.Run) error {
	if !run.Merged && len(run.MissingShards()) > 0 {
		return fmt.Errorf("%s is one shard of a run: merge each run's shards first, with report --json", file)
	}
	for _, earlier := range b.runs {
		if earlier.Started.Equal(run.Started) {
			return fmt.Errorf("%s and %s are the same run", earlier.File, file)
		}
	}
	b.runs = append(b.runs, &runDigest{
		TrendRun: results.TrendRun{
			File:    file,
			Started: run.Started,
			Runner:  run.Host.Runner,
			Using:   run.Host.Summary(),
			Summary: run.Summary,
			Gap:     strings.Join(describe.Gaps(run), "; "),
		},
		verdicts: verdictsOf(run),
		medians:  mediansOf(run),
	})
	if b.newest == nil || run.Started.After(b.newest.Started) {
		b.newest = run
	}
	return nil
}

// sharedID gives a case's id as a string whose memory serves all runs.
func sharedID(c *results.Case) string {
	return unique.Make(c.ID).Value()
}

// mediansOf takes the figures of failed cases too, since a case that failed against its baseline matters most.
func mediansOf(run *results.Run) map[figure]float64 {
	measured := map[figure][]float64{}
	for i := range run.Cases {
		c := &run.Cases[i]
		for step, fields := range c.FiniteMetrics() {
			for field, value := range fields {
				key := figure{sharedID(c), step, field, c.Emulated, c.LowerIsBetter(step, field)}
				measured[key] = append(measured[key], value)
			}
		}
	}
	medians := map[figure]float64{}
	for key, values := range measured {
		slices.Sort(values)
		medians[key] = results.Median(values)
	}
	return medians
}

// Last gives the newest run, with the series as its Trend. The builder must not be empty.
func (b *Builder) Last() *results.Run {
	slices.SortFunc(b.runs, func(x, y *runDigest) int { return x.Started.Compare(y.Started) })
	trend := &results.Trend{Cases: b.changedCases(), Metrics: b.metrics()}
	for _, run := range b.runs {
		trend.Runs = append(trend.Runs, run.TrendRun)
	}
	b.newest.Trend = trend
	b.newest.Merged = true
	return b.newest
}

// changedCases lists the cases that have failed lately, in the order of [results.Changes] and then by id.
func (b *Builder) changedCases() []results.TrendCase {
	everFailed := map[string]bool{}
	for _, run := range b.runs {
		for id, v := range run.verdicts {
			if v.status.FailsRun() || v.mixed {
				everFailed[id] = true
			}
		}
	}

	var cases []results.TrendCase
	for _, id := range slices.Sorted(maps.Keys(everFailed)) {
		history := make([]verdict, len(b.runs))
		for i, run := range b.runs {
			history[i] = run.verdicts[id]
		}
		if c := classify(id, history); c.Change != "" {
			cases = append(cases, c)
		}
	}
	slices.SortStableFunc(cases, func(x, y results.TrendCase) int {
		return slices.Index(results.Changes, x.Change) - slices.Index(results.Changes, y.Change)
	})
	return cases
}

// metrics gives each figure over time.
func (b *Builder) metrics() []results.Series {
	byFigure := map[figure]*results.Series{}
	for i, run := range b.runs {
		for key, median := range run.medians {
			series := byFigure[key]
			if series == nil {
				series = &results.Series{
					ID:            key.id,
					Step:          key.step,
					Field:         key.field,
					Emulated:      key.emulated,
					LowerIsBetter: key.lowerIsBetter,
				}
				byFigure[key] = series
			}
			series.Runs = append(series.Runs, i+1)
			series.Values = append(series.Values, median)
		}
	}

	var all []results.Series
	for _, series := range byFigure {
		all = append(all, *series)
	}
	slices.SortFunc(all, func(x, y results.Series) int {
		return cmp.Or(
			cmp.Compare(x.ID, y.ID),
			cmp.Compare(x.Step, y.Step),
			cmp.Compare(x.Field, y.Field),
			slices.Compare(x.Runs, y.Runs),
		)
	})
	return all
}
