// Package console tells of a run as it goes, on a terminal or in a log.
package console

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// Options say how much a [Console] shows.
type Options struct {
	// Total is the number of cases to come. With none, there is no progress line.
	Total int
	// Quiet shows only failures and the last lines. Verbose shows every case, and leaves nothing out.
	Quiet, Verbose bool
}

// Console is safe for concurrent use.
type Console struct {
	options Options
	started time.Time
	done    atomic.Int64

	mu     sync.Mutex
	screen *screen
	// ticker is nil when there is no progress line.
	ticker *time.Timer
	failed int
	// open is the scenario whose cases are coming in.
	open *scenario
	// alike counts failures by kind, over the whole run.
	alike map[describe.Kind]int
}

// New starts a console, which [Console.Finish] must end.
func New(w io.Writer, options Options) *Console {
	c := &Console{options: options, started: time.Now(), screen: newScreen(w), alike: map[describe.Kind]int{}}
	if c.screen.terminal != nil && !options.Quiet && options.Total > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.ticker = time.AfterFunc(redraw, c.tick)
	}
	return c
}

// Note shows a notice, unless under Quiet.
func (c *Console) Note(text string) {
	if !c.options.Quiet {
		c.print(func() { c.screen.labelled(yellow, "note", text) })
	}
}

// Trace shows a line of the engine's trace, under Verbose.
func (c *Console) Trace(line string) {
	if c.options.Verbose {
		c.print(func() { c.screen.line(span{dim, strings.TrimRight(line, "\n")}) })
	}
}

// Done counts a finished case for the progress line.
func (c *Console) Done() { c.done.Add(1) }

// Case shows a case. Cases must come in the report's order: the line for a
// matrix is shown when a case of another scenario comes.
func (c *Console) Case(result results.Case) {
	c.print(func() {
		if c.open != nil && !c.open.Holds(&result) {
			c.closeScenario()
		}
		if result.Status.FailsRun() {
			c.failed++
		}
		c.addCase(&result)
	})
}

// Finish shows the last lines, and ends the progress line.
func (c *Console) Finish(run *results.Run) {
	c.print(func() {
		if c.ticker != nil {
			c.ticker.Stop()
			c.ticker, c.screen.status = nil, ""
		}
		c.closeScenario()
		c.lastLines(run)
	})
}

func (c *Console) print(lines func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines()
	c.screen.flush()
}

// listLimit is how many warnings, causes or failed scenarios the last lines list.
const listLimit = 20

func (c *Console) lastLines(run *results.Run) {
	if !c.options.Quiet && len(run.Cases) > 0 || c.failed > 0 {
		c.screen.line()
	}
	c.list(yellow, "warning", describe.Warnings(run))
	for i, m := range run.Origins() {
		label := "using"
		if len(run.Machines) > 0 {
			label = fmt.Sprintf("machine %d", i+1)
		}
		c.screen.labelled(dim, label, m.Host.Summary())
		if variables := ops.Assignments(m.Host.Env); len(variables) > 0 {
			c.screen.labelled(dim, "env", oneLine(strings.Join(variables, " ")))
		}
	}
	if emulation := describe.Emulation(run); emulation != "" {
		c.screen.labelled(yellow, "emulated", emulation)
	}
	c.list(yellow, "skipped", describe.Skips(run))
	if run.Hunt != nil {
		for _, finding := range describe.Findings(run) {
			c.screen.labelled(red, "finding", finding)
		}
	} else if c.failed > 0 {
		c.list(red, "cause", describe.Titles(run))
		c.list(red, "failed", failedScenarios(run))
		c.list(red, "versions", describe.Versions(run))
	}
	if run.Trend != nil {
		c.trend(run.Trend)
	}
	c.list(red, "incomplete", describe.Gaps(run))
	outcome := describe.RunOutcome(run)
	c.screen.line(badge(outcome), span{bold, describe.Totals(run)})
}

// failedScenarios repeats where to look, for a run whose failures have scrolled away.
func failedScenarios(run *results.Run) []string {
	groups := describe.Groups(run)
	if len(groups) == 1 {
		return nil
	}
	var lines []string
	for _, g := range groups {
		if failed := g.Counts.Failed(); failed > 0 {
			lines = append(lines, fmt.Sprintf("%s (%d of %d)", oneLine(g.Name), failed, len(g.Cases)))
		}
	}
	return lines
}

func (c *Console) list(tint colour, label string, items []string) {
	for i, item := range items {
		if i == listLimit && !c.options.Verbose {
			c.screen.labelled(tint, label, fmt.Sprintf("and %d more, which -v shows", len(items)-i))
			return
		}
		c.screen.labelled(tint, label, item)
	}
}
