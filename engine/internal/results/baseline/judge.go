package baseline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// regression is a figure that is worse than the baseline's by more than its tolerance.
type regression struct {
	step, field    string
	was, now, loss float64
}

func (r regression) String() string {
	// A change from zero is no percentage.
	percentage := ""
	if r.was != 0 {
		percentage = fmt.Sprintf("%.1f%% ", 100*r.loss)
	}
	return fmt.Sprintf("%s.%s is %s, %sworse than the baseline's %s",
		r.step, r.field, describe.Figure(r.now), percentage, describe.Figure(r.was))
}

// Judge fails a passing or flaky case if one of its metrics is worse than the baseline's median
// by more than the tolerance. A metric that only the case or only the baseline has adds a warning to the case.
func (b *Baseline) Judge(c *results.Case) {
	if c.Status.FailsRun() || c.Status == results.Unfinished {
		return
	}
	if lost := b.lostFigures(c); lost != nil {
		warning := "not compared with the baseline: this run has no figure for " + strings.Join(lost, ", ")
		c.Warnings = appendOnce(c.Warnings, warning)
	}
	if !ranToEnd(c.Status) {
		return
	}
	if regressions := b.compare(c); regressions != nil {
		c.Status = results.Fail
		c.Failure = b.failureOf(c, regressions)
	}
}

// lostFigures names the baseline's figures that the case no longer gives.
func (b *Baseline) lostFigures(c *results.Case) []string {
	var names []string
	for _, limit := range b.limits[c.ID] {
		_, measured := c.Metrics[limit.Step][limit.Field]
		if !measured || !ranToEnd(c.Status) {
			names = append(names, limit.Step+"."+limit.Field)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// compare gives the case's regressions. It counts the compared figures in the case, and warns there of the others.
func (b *Baseline) compare(c *results.Case) []regression {
	var regressions []regression
	for _, step := range slices.Sorted(maps.Keys(c.Metrics)) {
		for _, field := range slices.Sorted(maps.Keys(c.Metrics[step])) {
			was, lacking := b.median(figure{c.ID, step, field, c.Emulated}, c.Better[step] != nil)
			if lacking != "" {
				c.Warnings = appendOnce(c.Warnings, "not compared with the baseline, which "+lacking)
				continue
			}
			c.Compared++
			now := c.Metrics[step][field]
			loss := results.Loss(c.LowerIsBetter(step, field), was, now)
			if results.Exceeds(loss, b.tolerance.of(step, field)) {
				regressions = append(regressions, regression{step, field, was, now, loss})
			}
		}
	}
	return regressions
}

// median gives the baseline's median for a figure, or says what the baseline has instead.
// A bench's zero means that nothing was measured, but a metric step's figure may be any number.
func (b *Baseline) median(f figure, ofMetricStep bool) (median float64, lacking string) {
	if values := b.values[f]; len(values) > 0 {
		if !ofMetricStep && values[0] <= 0 {
			return 0, "has zero for " + f.step + "." + f.field
		}
		return results.Median(values), ""
	}
	otherKind := f
	otherKind.emulated = !f.emulated
	switch {
	case b.values[otherKind] == nil:
		return 0, "has no figure for " + f.step + "." + f.field
	case f.emulated:
		return 0, "has real figures where these are emulated"
	default:
		return 0, "has emulated figures where these are real"
	}
}

// failureOf makes one failure of all regressions, at the step that measured the first.
func (b *Baseline) failureOf(c *results.Case, regressions []regression) *results.Failure {
	var lines, fields []string
	for _, r := range regressions {
		lines = append(lines, r.String())
		fields = append(fields, r.field)
	}
	slices.Sort(fields)
	fields = slices.Compact(fields)

	lastLine := fmt.Sprintf("the tolerance is %s, and the baseline is %s", b.tolerance, b.path)
	if c.Emulated {
		lastLine += "; all these figures are emulated"
	}
	lines = append(lines, lastLine)

	failure := c.MetricPlaces[regressions[0].step]
	failure.Code = ops.Mismatch
	failure.Message = failure.Op + ": " + strings.Join(lines, "\n")
	failure.Title = fmt.Sprintf("%s: worse than the baseline in %s", failure.Code, strings.Join(fields, " and "))
	return &failure
}
