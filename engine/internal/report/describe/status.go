package describe

import (
	"cmp"

	"scenariorunner/engine/internal/results"
)

// Wording has the words for each status, as they follow a count.
type Wording map[results.Status]string

// InFull is the wording of the HTML page and of GitHub's summary, whose readers may not know the format.
var InFull = Wording{
	results.Pass:       "passed",
	results.Fail:       "failed",
	results.XPass:      "passed unexpectedly",
	results.Flaky:      "flaky",
	results.XFail:      "failed as expected",
	results.Skip:       "skipped",
	results.Unfinished: "unfinished",
}

// inBrief is the wording of the console, whose lines are short.
var inBrief = Wording{
	results.Pass:       "passed",
	results.Fail:       "failed",
	results.XPass:      "xpass",
	results.Flaky:      "flaky",
	results.XFail:      "xfail",
	results.Skip:       "skipped",
	results.Unfinished: "unfinished",
}

// Counts is [Wording.Counts] in the console's wording.
func Counts(s results.Summary) string { return inBrief.Counts(s) }

// Counts gives "3 passed, 1 failed".
func (w Wording) Counts(s results.Summary) string {
	text := joinCounts([]namedCount{
		{s.Pass, w[results.Pass]},
		{s.Fail, w[results.Fail]},
		{s.XPass, w[results.XPass]},
		{s.Flaky, w[results.Flaky]},
		{s.XFail, w[results.XFail]},
		{s.Skip, w[results.Skip]},
		{s.Unfinished, w[results.Unfinished]},
	})
	return cmp.Or(text, "no case ran")
}
