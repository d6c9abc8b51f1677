package page

import (
	"math"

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
	Counts  string         `json:"counts"`
	Started string         `json:"started"`
	File    string         `json:"file"`
	Using   string         `json:"using"`
	Gap     string         `json:"gap,omitempty"`
}

type trendCase struct {
	ID      string    `json:"id"`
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
	Emulated bool      `json:"emulated,omitempty"`
	Runs     []int     `json:"runs"`
	Values   []float64 `json:"values"`
	// Loss is the fraction by which the last value is worse than Median, that of the earlier ones. It is 0 if there is no such fraction.
	Loss   float64 `json:"loss"`
	Median float64 `json:"median"`
}

func newTrendData(t *results.Trend) *trendData {
	if t == nil {
		return nil
	}
	data := &trendData{Cases: []trendCase{}, Metrics: []trendSeries{}}
	for _, run := range t.Runs {
		counts := run.Summary
		if run.Gap != "" {
			counts.Unfinished++
		}
		data.Runs = append(data.Runs, trendRun{
			Outcome: describe.Outcome(counts), Failed: counts.Failed(), Counts: describe.Counts(run.Summary), Started: when(run.Started),
			File: visible(run.File), Using: visible(run.Using + ", runner " + run.Runner), Gap: visible(run.Gap),
		})
	}
	for _, c := range t.Cases {
		history := []stretch{}
		for i, status := range c.History {
			if i == 0 || status != c.History[i-1] {
				history = append(history, stretch{Status: results.Status(visible(string(status)))})
			}
			history[len(history)-1].Runs++
		}
		data.Cases = append(data.Cases, trendCase{visible(c.ID), visible(describe.Change(c.Change)), c.Since, history})
	}
	for _, s := range t.Metrics {
		loss, median := describe.Loss(s)
		if math.IsInf(loss, 0) || math.IsNaN(loss) {
			loss = 0
		}
		data.Metrics = append(data.Metrics, trendSeries{
			metricData{visible(s.Step), visible(s.Field), s.LowerIsBetter}, visible(s.ID), s.Emulated, s.Runs, s.Values, loss, median,
		})
	}
	return data
}
