// Package describe puts results into the words that all reports share. Users'
// text comes out as it went in: each report escapes it for its own medium.
package describe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
)

// Title names a case apart from every other case of its run.
func Title(c *results.Case) string {
	title := c.ID
	if c.Round > 0 {
		title += fmt.Sprintf(" (round %d)", c.Round)
	}
	if c.Machine > 0 {
		title += fmt.Sprintf(" (machine %d)", c.Machine)
	}
	return title
}

// Verdict says in a few words why a case has its status. It is "" for a pass.
func Verdict(c *results.Case) string {
	withReason := func(verdict string) string {
		if c.Reason == "" {
			return verdict
		}
		return verdict + ": " + c.Reason
	}
	switch c.Status {
	case results.Fail:
		if c.Failure == nil {
			return withReason("failed")
		}
		return failureInBrief(c)
	case results.XFail:
		return withReason("failed as expected")
	case results.XPass:
		return withReason("passed, but is marked xfail")
	case results.Flaky:
		return fmt.Sprintf("passed only on attempt %d", max(c.Attempts, 2))
	case results.Unfinished:
		return withReason("unfinished")
	default:
		return c.Reason
	}
}

// failureInBrief gives the code and the first line of the failure that decided a case.
func failureInBrief(c *results.Case) string {
	f := c.Decisive()
	firstLine, furtherLines, _ := strings.Cut(f.Message, "\n")
	text := string(f.Code) + ": " + firstLine
	if furtherLines != "" {
		text += " …"
	}
	if others := len(c.OtherFailures); others > 0 {
		text += " (and " + Count(others, "other failure") + ")"
	}
	return text
}

// Metrics gives a line for each step of a case that has figures, marked if the case is emulated.
func Metrics(c *results.Case) []string {
	var lines []string
	for _, step := range slices.Sorted(maps.Keys(c.Metrics)) {
		line := step + ":"
		for _, field := range slices.Sorted(maps.Keys(c.Metrics[step])) {
			line += " " + field + "=" + Figure(c.Metrics[step][field])
		}
		if c.Emulated {
			line += " (emulated)"
		}
		lines = append(lines, line)
	}
	return lines
}

// CProgram gives the path of a finding's C program, or "" unless that program fails too.
func CProgram(f results.Finding) string {
	if !f.ConfirmedInC {
		return ""
	}
	return strings.TrimSuffix(f.Scenario, ".yaml") + ".c"
}
