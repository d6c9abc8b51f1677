package results

import (
	"slices"
	"time"
)

// Trend is a series of runs in time. A run's number is its place in Runs, from 1.
type Trend struct {
	Runs []TrendRun `json:"runs"`
	// Cases holds those that fail, or have failed lately.
	Cases   []TrendCase `json:"cases,omitempty"`
	Metrics []Series    `json:"metrics,omitempty"`
}

// sound reports whether every number is that of a run. The trend may be nil.
func (t *Trend) sound() bool {
	if t == nil {
		return true
	}
	unlisted := func(number int) bool { return number < 1 || number > len(t.Runs) }
	return len(t.Runs) > 0 && !slices.ContainsFunc(t.Cases, func(c TrendCase) bool { return unlisted(c.Since) }) &&
		!slices.ContainsFunc(t.Metrics, func(s Series) bool {
			return len(s.Runs) == 0 || len(s.Runs) != len(s.Values) || slices.ContainsFunc(s.Runs, unlisted)
		})
}

// TrendRun is one run of a series. Using says what it ran on, and Gap why it is not whole.
type TrendRun struct {
	File    string    `json:"file"`
	Started time.Time `json:"started"`
	Runner  string    `json:"runner"`
	Using   string    `json:"using"`
	Summary Summary   `json:"summary"`
	Gap     string    `json:"gap,omitempty"`
}

// Change is what has become of a case over a series.
type Change string

// The changes. A case is NotRun if it failed when it last ran, and the last run has no verdict on it.
// It is Unconfirmed if it has passed since only on weaker [Terms], and Excused if it still fails, but as expected.
const (
	NewlyFailing Change = "newly_failing"
	StillFailing Change = "still_failing"
	NotRun       Change = "not_run"
	Unconfirmed  Change = "unconfirmed"
	Excused      Change = "excused"
	Unsteady     Change = "flaky"
	Fixed        Change = "fixed"
)

// Changes lists them, those first that most need a look.
var Changes = []Change{NewlyFailing, StillFailing, NotRun, Unconfirmed, Unsteady, Excused, Fixed}

// TrendCase is the history of one case.
type TrendCase struct {
	ID     string `json:"id"`
	Change Change `json:"change"`
	// Since is the run from which it has ended as it last did.
	Since int `json:"since"`
	// History has its status in each run, or "" where a run lacks it.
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
