package console

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// Of the failures of one kind, the first few are shown in full, the next take a line each, and the rest are counted.
const (
	fullFailures  = 2
	briefFailures = 40
)

// openScenario is a matrix, or a repeated case, whose line is not shown yet.
type openScenario struct {
	describe.Scenario
	// measured holds the cases that have figures, and no line of their own.
	measured []results.Case
	// reason is the Reason of the cases that have no line of their own, unless reasonsDiffer.
	reason        string
	reasonsDiffer bool
	// unshownFailures counts the failures past briefFailures.
	unshownFailures int
}

// addCase shows a case, or counts it into the line of its scenario.
func (c *Console) addCase(result *results.Case) {
	if len(result.Axes) == 0 && result.Round == 0 {
		c.showCase(result)
		return
	}
	if c.open == nil {
		c.open = &openScenario{Scenario: describe.Scenario{Name: result.Scenario, File: result.File}}
	}
	c.open.Add(result)
	switch {
	case c.options.Verbose:
		c.showCase(result)
	case describe.Failed(result):
		c.showFailure(result)
	default:
		c.open.keep(result)
	}
}

// keep remembers the figures and the reason of a case that gets no line of its own.
func (s *openScenario) keep(result *results.Case) {
	if len(result.Metrics) > 0 {
		s.measured = append(s.measured, *result)
	}
	if result.Reason == "" {
		return
	}
	if s.reason != "" && s.reason != result.Reason {
		s.reasonsDiffer = true
	}
	s.reason = result.Reason
}

// showFailure shows a failed or flaky case of a matrix. The more cases were like it, the less is shown.
func (c *Console) showFailure(result *results.Case) {
	if c.hides(result.Status) {
		return
	}
	kind := describe.KindOf(result)
	c.failuresByKind[kind]++
	switch count := c.failuresByKind[kind]; {
	case count <= fullFailures:
		c.showCase(result)
	case count <= briefFailures:
		c.showBriefly(result)
	default:
		c.open.unshownFailures++
	}
}

// closeScenario shows the line of the open scenario, if there is one, and its figures.
func (c *Console) closeScenario() {
	s := c.open
	c.open = nil
	if s == nil || c.hides(describe.Outcome(s.Counts)) {
		return
	}
	if s.unshownFailures > 0 {
		text := fmt.Sprintf("… and %d more like these: -v shows each, and --case ID runs one alone", s.unshownFailures)
		c.screen.line(span{dim, indent + text})
	}
	c.screen.line(s.line()...)
	if shared := s.Shared(); shared != "" {
		c.screen.line(span{bold, indent + "of the failed cases, " + oneLine(shared)})
	}
	if !c.options.Quiet {
		c.showMetrics(s.measured)
	}
}

// line gives the line that stands for all cases of the scenario.
func (s *openScenario) line() []span {
	outcome := describe.Outcome(s.Counts)
	counts := describe.Counts(s.Counts)
	if s.Counts.Pass == s.Counts.Total() {
		counts = describe.Count(s.Counts.Pass, "case")
	}
	emulated := emulatedMark(s.Emulated > 0)
	if 0 < s.Emulated && s.Emulated < s.Counts.Total() {
		emulated.text = fmt.Sprintf("  (%d emulated)", s.Emulated)
	}
	// Beside a failure, the reason of a skip would read as the failure's.
	reason := s.reason
	if s.reasonsDiffer || outcome == results.Fail || outcome == results.Flaky {
		reason = ""
	}
	return []span{
		badge(outcome),
		{plain, oneLine(s.Name) + "  " + counts},
		duration(outcome, s.DurationS),
		emulated,
		remark(reason),
	}
}

// showMetrics sets the figures of a matrix in columns.
func (c *Console) showMetrics(measured []results.Case) {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for i := range measured {
		result := &measured[i]
		// Escapes change a text's width, so they are made before the columns are set.
		axes := strings.TrimSpace(strings.TrimPrefix(describe.Title(result), result.Scenario))
		axes = strings.ReplaceAll(Visible(oneLine(axes)), "\t", " ")
		for _, line := range describe.Metrics(result) {
			figures := strings.ReplaceAll(Visible(oneLine(line)), " ", "\t")
			_, _ = fmt.Fprintf(columns, "%s\t%s\n", axes, figures)
		}
	}
	_ = columns.Flush() // A strings.Builder takes every write.
	for row := range strings.Lines(table.String()) {
		c.screen.line(span{plain, indent + strings.TrimSuffix(row, "\n")})
	}
}
