// Package baseline compares a run's metrics with those of an earlier run.
package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// Baseline is the figures of an earlier run. It is safe for concurrent use.
type Baseline struct {
	path      string
	tolerance float64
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

// ParseTolerance reads the value of --tolerance, as a fraction.
func ParseTolerance(flag string) (float64, error) {
	text, marked := strings.CutSuffix(strings.TrimSpace(flag), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case err != nil || !(percent >= 0) || math.IsInf(percent, 0):
		return 0, fmt.Errorf("--tolerance takes a percentage such as 10%%, not %q", flag)
	case !marked && percent > 0 && percent < 1:
		return 0, fmt.Errorf("--tolerance %s is ambiguous: write %g%% or %g%%", text, percent*100, percent)
	}
	return percent / 100, nil
}

// Load reads earlier results. The tolerance is a fraction: 0.1 allows a figure to be 10% worse.
func Load(path string, tolerance float64) (*Baseline, error) {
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
	return figures, fmt.Sprintf("%.6g%%", 100*b.tolerance)
}

// judged reports whether a case ran to its end, so that its figures count.
func judged(s results.Status) bool { return s == results.Pass || s == results.Flaky }

// Warnings says how the baseline's machines differ from host, and whether it holds no figure at all.
func (b *Baseline) Warnings(host ops.Host) []string {
	var warnings []string
	if len(b.figures) == 0 {
		warnings = append(warnings, fmt.Sprintf("the baseline %s holds no metric of a passing case", b.path))
	}
	for _, m := range b.machines {
		// Two builds of the runner are what a baseline is there to compare.
		m.Host.Runner = host.Runner
		for _, difference := range m.Host.Differences(host) {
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
	var worse []string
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
			if loss := loss(c.LowerIsBetter(step, field), was, now); !(loss <= b.tolerance+1e-12) {
				firstStep = cmp.Or(firstStep, step)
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
	limit := fmt.Sprintf("the tolerance is %.6g%%, and the baseline is %s", 100*b.tolerance, b.path)
	if c.Emulated {
		limit += "; all these figures are emulated"
	}
	failure := c.MetricPlaces[firstStep]
	failure.Code, failure.Message = ops.Mismatch, failure.Op+": "+strings.Join(append(worse, limit), "\n")
	c.Status, c.Failure = results.Fail, &failure
}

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
		return (values[(n-1)/2] + values[n/2]) / 2, ""
	case n > 0:
		return 0, "has zero for " + f.step + "." + f.field
	case b.figures[unlike] == nil:
		return 0, "has no figure for " + f.step + "." + f.field
	case f.emulated:
		return 0, "has real figures where these are emulated"
	}
	return 0, "has emulated figures where these are real"
}

// loss is the fraction by which now is worse than was.
func loss(lowerIsBetter bool, was, now float64) float64 {
	switch {
	case now == was:
		return 0
	case lowerIsBetter:
		return (now - was) / math.Abs(was)
	default:
		return (was - now) / math.Abs(was)
	}
}
