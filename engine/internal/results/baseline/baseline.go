// Package baseline compares a run's metrics with those of an earlier run.
package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// Baseline is the figures of an earlier run. It is safe for concurrent use.
type Baseline struct {
	path      string
	tolerance Tolerance
	machines  []results.Machine
	// figures holds a value for each round or machine that measured it.
	figures map[figure][]float64
	// measured lists the figures of each case, by its id.
	measured map[string][]figure
	// partial says that the results lack some of their shards.
	partial bool
}

type figure struct {
	id, step, field string
	emulated        bool
}

// Load reads earlier results.
func Load(path string, tolerance Tolerance) (*Baseline, error) {
	run, err := results.Read(path)
	if err != nil {
		return nil, fmt.Errorf("baseline: %w", err)
	}
	b := &Baseline{path: path, tolerance: tolerance, machines: run.Origins(), figures: map[figure][]float64{}, measured: map[string][]figure{}}
	b.partial = len(run.MissingShards()) > 0
	for _, c := range run.Cases {
		if !judged(c.Status) {
			continue
		}
		for step, fields := range c.Metrics {
			for field, value := range fields {
				key := figure{c.ID, step, field, c.Emulated}
				b.figures[key] = append(b.figures[key], value)
			}
		}
	}
	for key, values := range b.figures {
		slices.Sort(values)
		b.measured[key.id] = append(b.measured[key.id], key)
	}
	return b, nil
}

// Identity stands for the figures and the tolerance. Each shard may have a shard of its own as its baseline.
func (b *Baseline) Identity() (figures, tolerance string) {
	figures = "a shard"
	if !b.partial {
		figures = results.Digest(slices.Values([]string{fmt.Sprint(b.figures)})) // Maps print in order.
	}
	return figures, b.tolerance.String()
}

// judged reports whether a case ran to its end, so that its figures count.
func judged(s results.Status) bool { return s == results.Pass || s == results.Flaky }

// Warnings says how the baseline's machines differ from host, and whether it holds no figure at all.
func (b *Baseline) Warnings(host ops.Host) []string {
	var warnings []string
	if len(b.figures) == 0 {
		warnings = append(warnings, fmt.Sprintf("the baseline %s holds no metric of a passing case", b.path))
	}
	unused := maps.Clone(b.tolerance.named)
	for f := range b.figures {
		for _, name := range names(f.step, f.field) {
			delete(unused, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		warnings = append(warnings, fmt.Sprintf("--tolerance %s has no effect: the baseline has no such metric", name))
	}
	for _, m := range b.machines {
		// Two builds of the runner are what a baseline is there to compare.
		m.Host.Runner = host.Runner
		for _, difference := range secret.Hidden(m.Host).Differences(secret.Hidden(host)) {
			if w := "the baseline's machine differs in " + difference; !slices.Contains(warnings, w) {
				warnings = append(warnings, w)
			}
		}
	}
	return warnings
}

// Judge fails a passing or flaky case if one of its metrics is worse than the
// baseline's median by more than the tolerance, at the step that measured the
// first such. A metric that only one of the two has adds a warning to the case.
func (b *Baseline) Judge(c *results.Case) {
	if lost := b.lost(c); lost != nil && !c.Status.FailsRun() && c.Status != results.Unfinished {
		c.Warnings = append(slices.Clip(c.Warnings), "not compared with the baseline: this run has no figure for "+strings.Join(lost, ", "))
	}
	if !judged(c.Status) {
		return
	}
	var worse, fields []string
	var firstStep string
	for _, step := range slices.Sorted(maps.Keys(c.Metrics)) {
		for _, field := range slices.Sorted(maps.Keys(c.Metrics[step])) {
			now := c.Metrics[step][field]
			was, lacking := b.earlier(figure{c.ID, step, field, c.Emulated}, c.Better[step] != nil)
			if lacking != "" {
				if w := "not compared with the baseline, which " + lacking; !slices.Contains(c.Warnings, w) {
					c.Warnings = append(slices.Clip(c.Warnings), w)
				}
				continue
			}
			c.Compared++
			// The margin keeps rounding from failing a figure right at the limit; NaN is worse.
			if loss := results.Loss(c.LowerIsBetter(step, field), was, now); !(loss <= b.tolerance.of(step, field)+1e-12) {
				firstStep, fields = cmp.Or(firstStep, step), append(fields, field)
				by := fmt.Sprintf("%.1f%% ", 100*loss)
				if was == 0 {
					by = ""
				}
				worse = append(worse, fmt.Sprintf("%s.%s is %s, %sworse than the baseline's %s", step, field, describe.Figure(now), by, describe.Figure(was)))
			}
		}
	}
	if len(worse) == 0 {
		return
	}
	limit := fmt.Sprintf("the tolerance is %s, and the baseline is %s", b.tolerance, b.path)
	if c.Emulated {
		limit += "; all these figures are emulated"
	}
	failure := c.MetricPlaces[firstStep]
	failure.Code, failure.Message = ops.Mismatch, failure.Op+": "+strings.Join(append(worse, limit), "\n")
	slices.Sort(fields)
	failure.Title = fmt.Sprintf("%s: worse than the baseline in %s", failure.Code, strings.Join(slices.Compact(fields), " and "))
	c.Status, c.Failure = results.Fail, &failure
}

// Measures reports whether the baseline has a figure of a case.
func (b *Baseline) Measures(id string) bool { return b.measured[id] != nil }

// lost names the baseline's figures that the case no longer gives.
func (b *Baseline) lost(c *results.Case) (names []string) {
	for _, f := range b.measured[c.ID] {
		if _, has := c.Metrics[f.step][f.field]; !has || !judged(c.Status) {
			names = append(names, f.step+"."+f.field)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// earlier gives the baseline's median for a figure, or says what it has instead.
// From a bench zero means that nothing was measured, but a scenario's own figure may be any number.
func (b *Baseline) earlier(f figure, own bool) (median float64, lacking string) {
	values := b.figures[f]
	unlike := f
	unlike.emulated = !f.emulated
	switch n := len(values); {
	case n > 0 && (own || values[0] > 0):
		return results.Median(values), ""
	case n > 0:
		return 0, "has zero for " + f.step + "." + f.field
	case b.figures[unlike] == nil:
		return 0, "has no figure for " + f.step + "." + f.field
	case f.emulated:
		return 0, "has real figures where these are emulated"
	}
	return 0, "has emulated figures where these are real"
}
