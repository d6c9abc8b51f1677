package console

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// indent is as wide as a badge.
const indent = "      "

// Of failures of one kind, the first few are told in full, the next take a line, and the rest are counted.
const (
	fullFailures  = 2
	briefFailures = 40
	logLines      = 20
)

// scenario is a matrix, or a repeated case, whose line is not shown yet.
type scenario struct {
	describe.Scenario
	measured []results.Case
	// reason is that of the cases which have no line of their own; mixed says that they differ.
	reason string
	mixed  bool
	// unshown counts the failures that were only counted.
	unshown int
}

func (c *Console) addCase(result *results.Case) {
	if len(result.Axes) == 0 && result.Round == 0 {
		c.showCase(result)
		return
	}
	if c.open == nil {
		c.open = &scenario{Scenario: describe.Scenario{Name: result.Scenario, File: result.File}}
	}
	s := c.open
	s.Add(result)
	switch {
	case c.options.Verbose:
		c.showCase(result)
	case describe.Failed(result):
		c.showFailure(result)
	default:
		if len(result.Metrics) > 0 {
			s.measured = append(s.measured, *result)
		}
		if result.Reason != "" {
			s.mixed = s.mixed || s.reason != "" && s.reason != result.Reason
			s.reason = result.Reason
		}
	}
}

// showFailure shows a failed or flaky case of a matrix, the more briefly the more there are like it.
func (c *Console) showFailure(result *results.Case) {
	if c.hides(result.Status) {
		return
	}
	k := describe.KindOf(result)
	c.alike[k]++
	switch n := c.alike[k]; {
	case n <= fullFailures:
		c.showCase(result)
	case n <= briefFailures:
		verdict := describe.Verdict(result)
		if f := result.Decisive(); result.Status == results.Fail && f != nil && f.Stack != nil {
			verdict = f.Title
		}
		c.screen.line(badge(result.Status), span{bold, oneLine(describe.Title(result))}, emulated(result.Emulated),
			span{plain, "  " + oneLine(describe.Clip(verdict, 120))})
		if result.Rerun != "" {
			c.screen.line(span{dim, indent + "rerun: " + result.Rerun})
		}
		if result.Bundle != "" {
			c.screen.line(span{dim, indent + "bundle: " + result.Bundle})
		}
	default:
		c.open.unshown++
	}
}

func (c *Console) hides(status results.Status) bool { return c.options.Quiet && !status.FailsRun() }

var roleColours = map[describe.Role]colour{describe.Headline: bold, describe.Caret: red, describe.Aside: dim}

func (c *Console) showCase(result *results.Case) {
	if c.hides(result.Status) {
		return
	}
	name, verdict := span{plain, oneLine(describe.Title(result))}, describe.Verdict(result)
	if describe.Failed(result) {
		name.colour = bold
	}
	if result.Status == results.Fail && result.Failure != nil {
		verdict = ""
		if result.Attempts > 1 {
			verdict = fmt.Sprintf("failed all %d attempts", result.Attempts)
		}
	}
	c.screen.line(badge(result.Status), name, took(result.Status, result.DurationS), emulated(result.Emulated), remark(verdict))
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

func (c *Console) closeScenario() {
	s := c.open
	c.open = nil
	if s == nil || c.hides(describe.Outcome(s.Counts)) {
		return
	}
	if s.unshown > 0 {
		c.screen.line(span{dim, fmt.Sprintf("%s… and %d more like these: -v shows each, and --case ID runs one alone", indent, s.unshown)})
	}
	outcome, counts := describe.Outcome(s.Counts), describe.Counts(s.Counts)
	if s.Counts.Pass == s.Counts.Total() {
		counts = describe.Count(s.Counts.Pass, "case")
	}
	mark := emulated(s.Emulated > 0)
	if 0 < s.Emulated && s.Emulated < s.Counts.Total() {
		mark.text = fmt.Sprintf("  (%d emulated)", s.Emulated)
	}
	if s.mixed || outcome == results.Fail || outcome == results.Flaky {
		s.reason = ""
	}
	c.screen.line(badge(outcome), span{plain, oneLine(s.Name) + "  " + counts}, took(outcome, s.DurationS), mark, remark(s.reason))
	if shared := s.Shared(); shared != "" {
		c.screen.line(span{bold, indent + "of the failed cases, " + oneLine(shared)})
	}
	if !c.options.Quiet {
		c.showMetrics(s.measured)
	}
}

// showMetrics sets the figures of a matrix in columns.
func (c *Console) showMetrics(measured []results.Case) {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for i := range measured {
		cell := strings.TrimSpace(strings.TrimPrefix(describe.Title(&measured[i]), measured[i].Scenario))
		cell = strings.ReplaceAll(Visible(oneLine(cell)), "\t", " ")
		for _, line := range describe.Metrics(&measured[i]) {
			_, _ = fmt.Fprintf(columns, "%s\t%s\n", cell, strings.ReplaceAll(Visible(oneLine(line)), " ", "\t"))
		}
	}
	_ = columns.Flush() // A strings.Builder takes everything.
	for row := range strings.Lines(table.String()) {
		c.screen.line(span{plain, indent + strings.TrimSuffix(row, "\n")})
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

func took(status results.Status, seconds float64) span {
	if status == results.Skip || status == results.Unfinished {
		return span{}
	}
	return span{dim, "  " + describe.Duration(seconds)}
}

func emulated(is bool) span {
	if !is {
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
