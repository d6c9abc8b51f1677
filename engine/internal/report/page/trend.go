package page

import (
	"math"
	"strconv"
	"time"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

type trendData struct {
	Runs    []trendRun    `json:"runs"`
	Cases   []trendCase   `json:"cases"`
	Metrics []trendSeries `json:"metrics"`
}

type trendRun struct {
	Outcome results.Status `json:"outcome"`
	Failed  int            `json:"failed"`
	// Tick names the run on the axis of a chart.
	Tick    string `json:"tick"`
	Counts  string `json:"counts"`
	Started string `json:"started"`
	File    string `json:"file"`
	Using   string `json:"using"`
	Gap     string `json:"gap,omitempty"`
}

type trendCase struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Change  string    `json:"change"`
	Since   int       `json:"since"`
	History []stretch `json:"history"`
}

// stretch is a number of runs in a row in which a case had one status, or "" for none.
type stretch struct {
	Status results.Status `json:"status"`
	Runs   int            `json:"runs"`
}

type trendSeries struct {
	metricData
	ID       string    `json:"id"`
	Title    string    `json:"title"`
	Emulated bool      `json:"emulated,omitempty"`
	Runs     []int     `json:"runs"`
	Values   []float64 `json:"values"`
	// Loss is the fraction by which the last value is worse than Median, the median of the earlier values.
	// It is 0 if there is no such fraction.
	Loss   float64 `json:"loss"`
	Median float64 `json:"median"`
}

func newTrendData(run *results.Run, sizes describe.Sizes) *trendData {
	t := run.Trend
	if t == nil {
		return nil
	}
	data := &trendData{Cases: []trendCase{}, Metrics: []trendSeries{}}
	for i, tick := range ticksOf(t.Runs) {
		data.Runs = append(data.Runs, newTrendRun(t.Runs[i], tick))
	}
	// The last run is the page's own, of which more is known.
	data.Runs[len(data.Runs)-1].Outcome, _ = describe.Conclusion(run)
	for _, c := range t.Cases {
		data.Cases = append(data.Cases, trendCase{
			ID:      visible(c.ID),
			Title:   visible(sizes.InIDs(c.ID)),
			Change:  visible(describe.Change(c.Change)),
			Since:   c.Since,
			History: stretchesOf(c.History),
		})
	}
	for _, series := range t.Metrics {
		data.Metrics = append(data.Metrics, newTrendSeries(series, sizes))
	}
	return data
}

// ticksOf names each run by its start, as briefly as tells all runs apart, or else by its number.
func ticksOf(runs []results.TrendRun) []string {
	ticks := make([]string, len(runs))
	for _, layout := range []string{time.DateOnly, "01-02 15:04", "01-02 15:04:05"} {
		distinct := map[string]bool{}
		for i, run := range runs {
			ticks[i] = run.Started.UTC().Format(layout)
			distinct[ticks[i]] = true
		}
		if len(distinct) == len(runs) {
			return ticks
		}
	}
	for i := range ticks {
		ticks[i] = "run " + strconv.Itoa(i+1)
	}
	return ticks
}

func newTrendRun(run results.TrendRun, tick string) trendRun {
	// A run with a gap counts as unfinished.
	counts := run.Summary
	if run.Gap != "" {
		counts.Unfinished++
	}
	outcome, _ := (&describe.Scenario{Counts: counts}).Conclusion(false)
	return trendRun{
		Outcome: outcome,
		Failed:  counts.Failed(),
		Tick:    tick,
		Counts:  describe.InFull.Counts(run.Summary),
		Started: spellTime(run.Started),
		File:    visible(run.File),
		Using:   visible(run.Using + ", runner " + run.Runner),
		Gap:     visible(run.Gap),
	}
}

func stretchesOf(history []results.Status) []stretch {
	stretches := []stretch{}
	for i, status := range history {
		if i == 0 || status != history[i-1] {
			// A stored file may hold any text as a status of its history.
			stretches = append(stretches, stretch{Status: results.Status(visible(string(status)))})
		}
		stretches[len(stretches)-1].Runs++
	}
	return stretches
}

func newTrendSeries(s results.Series, sizes describe.Sizes) trendSeries {
	loss, median := describe.Loss(s)
	if math.IsInf(loss, 0) || math.IsNaN(loss) {
		loss = 0
	}
	return trendSeries{
		metricData: metricData{Step: visible(s.Step), Field: visible(s.Field), Lower: s.LowerIsBetter},
		ID:         visible(s.ID),
		Title:      visible(sizes.InIDs(s.ID)),
		Emulated:   s.Emulated,
		Runs:       s.Runs,
		Values:     s.Values,
		Loss:       loss,
		Median:     median,
	}
}
