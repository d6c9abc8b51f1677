// Package console tells of a run as it goes, on a terminal or in a log.
package console

import (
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
	// Using is the text of the line "using:", which names the libraries that the cases can use.
	// If it is not set, the line names every library in the machine's record.
	Using ops.Opt[string]
}

// Console is safe for concurrent use.
type Console struct {
	options Options
	started time.Time
	// done counts the cases that have ended, in any order.
	done atomic.Int64

	// mu guards the fields below it.
	mu     sync.Mutex
	screen *screen
	// redrawTimer is nil when there is no progress line.
	redrawTimer *time.Timer
	// failed counts the cases that fail the run.
	failed int
	// open is the scenario whose cases are coming in.
	open *openScenario
	// heading is the id of the case that the latest heading of -v has named.
	heading string
	// failuresByKind counts over the whole run.
	failuresByKind map[describe.Kind]int
}

// New starts a console, which [Console.Finish] must end.
func New(w io.Writer, options Options) *Console {
	c := &Console{
		options:        options,
		started:        time.Now(),
		screen:         newScreen(w),
		failuresByKind: map[describe.Kind]int{},
	}
	if c.screen.terminal != nil && !options.Quiet && options.Total > 0 {
		// The timer may fire before it is assigned.
		c.mu.Lock()
		defer c.mu.Unlock()
		c.redrawTimer = time.AfterFunc(redrawInterval, c.redrawProgress)
	}
	return c
}

// Note shows a notice, unless under Quiet.
func (c *Console) Note(text string) {
	if !c.options.Quiet {
		c.print(func() { c.screen.labelled(yellow, "note", text) })
	}
}

// Trace shows a line of a hunt's progress, under Verbose.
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
		c.heading = ""
	})
}

// Finish shows the last lines, and ends the progress line.
func (c *Console) Finish(run *results.Run) {
	c.print(func() {
		if c.redrawTimer != nil {
			c.redrawTimer.Stop()
			c.redrawTimer = nil
			c.screen.status = ""
		}
		c.closeScenario()
		c.showLastLines(run)
	})
}

// print calls addLines under the lock, and writes all the lines at once.
func (c *Console) print(addLines func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	addLines()
	c.screen.flush()
}
