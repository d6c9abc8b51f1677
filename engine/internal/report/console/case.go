package console

import (
	"fmt"
	"math"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// indent is as wide as a badge.
const indent = "      "

// logLines is how much of each process's output a failure shows, unless under Verbose.
const logLines = 20

var roleColours = map[describe.Role]colour{describe.Headline: bold, describe.Caret: red, describe.Aside: dim}

// hides reports whether Quiet leaves out a case or a matrix with this status.
func (c *Console) hides(status results.Status) bool {
	return c.options.Quiet && !status.FailsRun()
}

// showCase shows a case in full: its line, its figures and its failures.
func (c *Console) showCase(result *results.Case) {
	if c.hides(result.Status) {
		return
	}
	name := span{plain, oneLine(describe.Title(result))}
	if describe.Failed(result) {
		name.colour = bold
	}
	c.screen.line(
		badge(result.Status),
		name,
		duration(result.Status, result.DurationS),
		emulatedMark(result.Emulated),
		remark(remarkOn(result)),
	)
	for _, line := range describe.Metrics(result) {
		c.screen.line(span{plain, indent + oneLine(line)})
	}
	if !describe.Failed(result) {
		return
	}
	limit := logLines
	if c.options.Verbose {
		limit = math.MaxInt
	}
	for _, line := range describe.Failure(result, limit) {
		c.screen.line(span{roleColours[line.Role], indent + oneLine(line.Text)})
	}
}

// remarkOn gives the words that end a case's line. They do not repeat a failure that is shown below the line.
func remarkOn(result *results.Case) string {
	if result.Status != results.Fail || result.Failure == nil {
		return describe.Verdict(result)
	}
	if result.Attempts > 1 {
		return fmt.Sprintf("failed all %d attempts", result.Attempts)
	}
	return ""
}

// showBriefly shows a failed or flaky case in one line, with the ways to see more of it.
func (c *Console) showBriefly(result *results.Case) {
	const verdictBytes = 120
	verdict := describe.Verdict(result)
	// The title of a crash or a hang names the function, which says more than the message.
	if f := result.Decisive(); result.Status == results.Fail && f != nil && f.Stack != nil {
		verdict = f.Title
	}
	c.screen.line(
		badge(result.Status),
		span{bold, oneLine(describe.Title(result))},
		emulatedMark(result.Emulated),
		span{plain, "  " + oneLine(describe.Clip(verdict, verdictBytes))},
	)
	if result.Rerun != "" {
		c.screen.line(span{dim, indent + "rerun: " + result.Rerun})
	}
	if result.Bundle != "" {
		c.screen.line(span{dim, indent + "bundle: " + result.Bundle})
	}
}

var badges = map[results.Status]span{
	results.Pass:       {green, "pass  "},
	results.Fail:       {red, "FAIL  "},
	results.Skip:       {yellow, "skip  "},
	results.XFail:      {yellow, "xfail "},
	results.XPass:      {red, "XPASS "},
	results.Flaky:      {yellow, "flaky "},
	results.Unfinished: {red, "STOP  "},
}

func badge(status results.Status) span { return badges[status] }

// duration is empty for a case that did not run to a verdict.
func duration(status results.Status, seconds float64) span {
	if status == results.Skip || status == results.Unfinished {
		return span{}
	}
	return span{dim, "  " + describe.Duration(seconds)}
}

func emulatedMark(emulated bool) span {
	if !emulated {
		return span{}
	}
	return span{yellow, "  (emulated)"}
}

func remark(text string) span {
	if text == "" {
		return span{}
	}
	return span{plain, "  " + oneLine(text)}
}
