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

// Builder keeps of each run only its statuses and figures, and the newest run whole. The zero value is empty.
type Builder struct {
	runs []*digest
	last *results.Run
}

type digest struct {
	results.TrendRun
	verdicts map[string]verdict
	figures  map[figure]float64
}

// verdict is how a case ended in one run. mixed says that it both passed and failed on one machine.
type verdict struct {
	status results.Status
	mixed  bool
	// terms are the strictest of its failures' demands or, if it has none, of its passes' terms.
	terms *results.Terms
}

// add counts in one more round or machine of the case.
func (v *verdict) add(c *results.Case, run *results.Run) {
	bothJudged := judged(v.status) && judged(c.Status)
	disagree := bothJudged && v.status.FailsRun() != c.Status.FailsRun()
	v.mixed = v.mixed || c.Status == results.Flaky || disagree && len(run.Machines) == 0

	host := run.OriginOf(c).Host
	terms := c.Terms(host)
	if c.Status.FailsRun() {
		terms = c.Demands(host)
	}
	if bothJudged && !disagree {
		terms = terms.And(*v.terms)
	}
	if judged(c.Status) && (c.Status.FailsRun() || !v.status.FailsRun()) {
		v.terms = shared(terms)
	}
	if slices.Index(severity, c.Status) > slices.Index(severity, v.status) {
		v.status = c.Status
	}
}

// plainTerms holds the terms that most cases have, by their emulation.
var plainTerms = []results.Terms{{}, {Emulation: 1}, {Emulation: 2}}

// shared saves a copy of the plain terms for each case of each run.
func shared(terms results.Terms) *results.Terms {
	if terms.Compared == 0 && terms.Under == nil {
		return &plainTerms[terms.Emulation]
	}
	return new(terms)
}

type figure struct {
	id, step, field string
	emulated, lower bool
}

// severity orders the statuses: the worst of a case's rounds and machines stands for all.
var severity = []results.Status{"", results.Skip, results.Unfinished, results.XFail, results.Pass, results.Flaky, results.XPass, results.Fail}

// Add takes one whole run, or one merge, in any order.
func (b *Builder) Add(file string, run *results.Run) error {
	if !run.Merged && len(run.MissingShards()) > 0 {
		return fmt.Errorf("%s is one shard of a run: merge each run's shards first, with report --json", file)
	} else if i := slices.IndexFunc(b.runs, func(d *digest) bool { return d.Started.Equal(run.Started) }); i >= 0 {
		return fmt.Errorf("%s and %s are the same run", b.runs[i].File, file)
	}
	d := &digest{
		TrendRun: results.TrendRun{
			File: file, Started: run.Started, Runner: run.Host.Runner, Using: run.Host.Summary(), Summary: run.Summary,
			Gap: strings.Join(describe.Gaps(run), "; "),
		},
		verdicts: make(map[string]verdict, len(run.Cases)), figures: map[figure]float64{},
	}
	measured := map[figure][]float64{}
	for i := range run.Cases {
		c := &run.Cases[i]
		id := unique.Make(c.ID).Value() // One copy serves all runs.
		was := d.verdicts[id]
		was.add(c, run)
		d.verdicts[id] = was
		// A case that failed against its baseline has the figures that matter most.
		for step, fields := range c.FiniteMetrics() {
			for field, value := range fields {
				key := figure{id, step, field, c.Emulated, c.LowerIsBetter(step, field)}
				measured[key] = append(measured[key], value)
			}
		}
	}
	for key, values := range measured {
		slices.Sort(values)
		d.figures[key] = results.Median(values)
	}
	if b.runs = append(b.runs, d); b.last == nil || run.Started.After(b.last.Started) {
		b.last = run
	}
	return nil
}

// Last gives the newest run, with the series as its Trend. There must be one.
func (b *Builder) Last() *results.Run {
	slices.SortFunc(b.runs, func(x, y *digest) int { return x.Started.Compare(y.Started) })
	t := &results.Trend{}
	failed, series := map[string]bool{}, map[figure]*results.Series{}
	for i, d := range b.runs {
		t.Runs = append(t.Runs, d.TrendRun)
		for id, v := range d.verdicts {
			if v.status.FailsRun() || v.mixed {
				failed[id] = true
			}
		}
		for key, value := range d.figures {
			if series[key] == nil {
				series[key] = &results.Series{ID: key.id, Step: key.step, Field: key.field, Emulated: key.emulated, LowerIsBetter: key.lower}
			}
			s := series[key]
			s.Runs, s.Values = append(s.Runs, i+1), append(s.Values, value)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(failed)) {
		history := make([]verdict, len(b.runs))
		for i, d := range b.runs {
			history[i] = d.verdicts[id]
		}
		if c := classify(id, history); c.Change != "" {
			t.Cases = append(t.Cases, c)
		}
	}
	slices.SortStableFunc(t.Cases, func(x, y results.TrendCase) int {
		return slices.Index(results.Changes, x.Change) - slices.Index(results.Changes, y.Change)
	})
	for _, s := range series {
		t.Metrics = append(t.Metrics, *s)
	}
	slices.SortFunc(t.Metrics, func(x, y results.Series) int {
		return cmp.Or(cmp.Compare(x.ID, y.ID), cmp.Compare(x.Step, y.Step), cmp.Compare(x.Field, y.Field), slices.Compare(x.Runs, y.Runs))
	})
	b.last.Trend, b.last.Merged = t, true
	return b.last
}
