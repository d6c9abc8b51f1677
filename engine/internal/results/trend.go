package results

import (
	"slices"
	"time"
)

// Trend is a series of runs in time. A run's number is its place in Runs, from 1.
type Trend struct {
	Runs []TrendRun `json:"runs"`
	// Cases holds the cases that fail, or have failed lately.
	Cases   []TrendCase `json:"cases,omitempty"`
	Metrics []Series    `json:"metrics,omitempty"`
}

// namesOnlyListedRuns reports whether each number of a run is in Runs, and each series has a value for its runs.
func (t *Trend) namesOnlyListedRuns() bool {
	unlisted := func(number int) bool { return number < 1 || number > len(t.Runs) }
	for _, c := range t.Cases {
		if unlisted(c.Since) {
			return false
		}
	}
	for _, series := range t.Metrics {
		hasValues := len(series.Runs) > 0 && len(series.Runs) == len(series.Values)
		if !hasValues || slices.ContainsFunc(series.Runs, unlisted) {
			return false
		}
	}
	return len(t.Runs) > 0
}

// TrendRun is one run of a series. Using names its back ends, and Gap says why the run is not whole.
type TrendRun struct {
	File    string    `json:"file"`
	Started time.Time `json:"started"`
	Runner  string    `json:"runner"`
	Using   string    `json:"using"`
	Summary Summary   `json:"summary"`
	Gap     string    `json:"gap,omitempty"`
}

// Change says how a case has fared over a series.
type Change string

// The changes.
const (
	NewlyFailing Change = "newly_failing"
	StillFailing Change = "still_failing"
	// NotRun is a case that failed when it last ran, and on which the last run has no verdict.
	NotRun Change = "not_run"
	// Unconfirmed is a case that has passed since its failure, but only on other [Terms].
	Unconfirmed Change = "unconfirmed"
	// Excused is a case that still fails, but now as expected.
	Excused  Change = "excused"
	Unsteady Change = "flaky"
	Fixed    Change = "fixed"
)

// Changes lists all changes, in the order in which they need a look.
var Changes = []Change{NewlyFailing, StillFailing, NotRun, Unconfirmed, Unsteady, Excused, Fixed}

// TrendCase is the history of one case.
type TrendCase struct {
	ID     string `json:"id"`
	Change Change `json:"change"`
	// Since is the run from which the case has been failing, or else passing.
	Since int `json:"since"`
	// History has the case's status in each run, or "" where a run lacks the case.
	History []Status `json:"history"`
}

// Series is one figure of one case over time. Emulated figures make a series of their own.
type Series struct {
	ID            string `json:"id"`
	Step          string `json:"step"`
	Field         string `json:"field"`
	Emulated      bool   `json:"emulated,omitempty"`
	LowerIsBetter bool   `json:"lower_is_better"`
	// Values holds the median of each of Runs.
	Runs   []int     `json:"runs"`
	Values []float64 `json:"values"`
}
