// Package baseline compares a run's metrics with those of an earlier run.
package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// Baseline is the figures of an earlier run. It is safe for concurrent use.
type Baseline struct {
	path      string
	tolerance Tolerance
	machines  []results.Machine
	// values holds, sorted, a figure's value from each round or machine that measured it.
	values map[figure][]float64
	// limits holds the limit of each figure of a case, by the case's id.
	limits map[string][]results.Limit
	// partial says that the results lack some of their shards.
	partial bool
}

// figure identifies one measurement of a case.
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
	b := &Baseline{
		path:      path,
		tolerance: tolerance,
		machines:  run.Origins(),
		values:    map[figure][]float64{},
		limits:    map[string][]results.Limit{},
		partial:   len(run.MissingShards()) > 0,
	}
	lowerIsBetter := map[figure]bool{}
	for _, c := range run.Cases {
		if !ranToEnd(c.Status) {
			continue
		}
		for step, fields := range c.Metrics {
			for field, value := range fields {
				key := figure{c.ID, step, field, c.Emulated}
				b.values[key] = append(b.values[key], value)
				lowerIsBetter[key] = c.LowerIsBetter(step, field)
			}
		}
	}
	for key, values := range b.values {
		slices.Sort(values)
		b.limits[key.id] = append(b.limits[key.id], b.limitOf(key, lowerIsBetter[key]))
	}
	return b, nil
}

// ranToEnd reports whether a case with this status has taken all its measurements, so that its figures count.
func ranToEnd(s results.Status) bool {
	return s == results.Pass || s == results.Flaky
}

// limitOf moves a figure's median by its tolerance, in the direction that is worse.
func (b *Baseline) limitOf(f figure, lowerIsBetter bool) results.Limit {
	median := results.Median(b.values[f])
	slack := math.Abs(median) * b.tolerance.of(f.step, f.field)
	// JSON cannot hold an infinity.
	worst := max(median-slack, -math.MaxFloat64)
	if lowerIsBetter {
		worst = min(median+slack, math.MaxFloat64)
	}
	return results.Limit{
		Step:          f.step,
		Field:         f.field,
		Emulated:      f.emulated,
		LowerIsBetter: lowerIsBetter,
		Worst:         worst,
	}
}

// Measures reports whether the baseline has a figure of a case.
func (b *Baseline) Measures(id string) bool {
	return b.limits[id] != nil
}

// Limits gives the limits that a case's figures must keep within, whether or not the case got to measure them.
func (b *Baseline) Limits(c *results.Case) []results.Limit {
	var limits []results.Limit
	for _, limit := range b.limits[c.ID] {
		key := figure{c.ID, limit.Step, limit.Field, limit.Emulated}
		if _, lacking := b.median(key, c.Better[limit.Step] != nil); lacking == "" {
			limits = append(limits, limit)
		}
	}
	slices.SortFunc(limits, func(x, y results.Limit) int {
		return cmp.Or(cmp.Compare(x.Step, y.Step), cmp.Compare(x.Field, y.Field), cmp.Compare(x.Worst, y.Worst))
	})
	return limits
}

// Identity gives texts that stand for the figures and the tolerance, on which the shards of a run must agree.
func (b *Baseline) Identity() (figures, tolerance string) {
	// Each shard may have a shard of its own as its baseline.
	if b.partial {
		return "a shard", b.tolerance.String()
	}
	printed := fmt.Sprint(b.values) // Maps print in the order of their keys.
	return results.Digest(slices.Values([]string{printed})), b.tolerance.String()
}

// Warnings says whether the baseline is empty, which tolerances it has no use for,
// and how its machines differ from host.
func (b *Baseline) Warnings(host ops.Host) []string {
	var warnings []string
	if len(b.values) == 0 {
		warnings = append(warnings, fmt.Sprintf("the baseline %s holds no metric of a passing case", b.path))
	}
	for _, name := range b.unusedTolerances() {
		warnings = append(warnings, fmt.Sprintf("--tolerance %s has no effect: the baseline has no such metric", name))
	}
	for _, m := range b.machines {
		// A baseline is there to compare two builds of the runner, so they may differ.
		m.Host.Runner = host.Runner
		for _, difference := range secret.Hidden(m.Host).Differences(secret.Hidden(host)) {
			warnings = appendOnce(warnings, "the baseline's machine differs in "+difference)
		}
	}
	return warnings
}

// unusedTolerances lists the names in --tolerance that fit no figure.
func (b *Baseline) unusedTolerances() []string {
	unused := maps.Clone(b.tolerance.named)
	for f := range b.values {
		for _, name := range namesOf(f.step, f.field) {
			delete(unused, name)
		}
	}
	return slices.Sorted(maps.Keys(unused))
}

// appendOnce adds a warning unless the list has it. Other slices may share the list's memory, so that is left alone.
func appendOnce(warnings []string, warning string) []string {
	if slices.Contains(warnings, warning) {
		return warnings
	}
	return append(slices.Clip(warnings), warning)
}
