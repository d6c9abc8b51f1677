// Package describe puts results into the words that all reports share. Users'
// text comes out as it went in: each report escapes it for its own medium.
package describe

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"scenariorunner/engine/internal/results"
)

// Title names a case apart from every other in its run.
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
	because := func(verdict string) string {
		if c.Reason == "" {
			return verdict
		}
		return verdict + ": " + c.Reason
	}
	switch c.Status {
	case results.Fail:
		if c.Failure == nil {
			return because("failed")
		}
		f := c.Decisive()
		first, rest, _ := strings.Cut(f.Message, "\n")
		if rest != "" {
			first += " …"
		}
		if others := len(c.OtherFailures); others > 0 {
			first += " (and " + Count(others, "other failure") + ")"
		}
		return string(f.Code) + ": " + first
	case results.XFail:
		return because("failed as expected")
	case results.XPass:
		return because("passed, but is marked xfail")
	case results.Flaky:
		return fmt.Sprintf("passed only on attempt %d", max(c.Attempts, 2))
	case results.Unfinished:
		return because("unfinished")
	}
	return c.Reason
}

// Metrics gives a line for each step of a case that has figures, marked if it is emulated.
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

// Figure rounds a measurement to four digits, and to a whole number if it has more.
func Figure(v float64) string {
	if math.Abs(v) >= 1000 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// Duration spells a time in seconds as precisely as a reader cares for.
func Duration(seconds float64) string {
	switch {
	case seconds < 0.001:
		return "<1ms"
	case seconds < 0.9995:
		return fmt.Sprintf("%.0fms", seconds*1000)
	case seconds < 59.95:
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(math.Round(seconds)) * time.Second).String()
}

// Count gives "1 case" or "2 cases".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Clip cuts text to about limit bytes, at a whole character, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
