package console

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"scenariorunner/ops"
)

// Step is a step as -v shows it.
type Step struct {
	// Case is the id of the step's case, and Start counts from the start of that case.
	Case  string
	Start time.Duration
	File  string
	Line  int
	// Item labels the step's item of an `each`, or is "".
	Item          string
	Op, Arguments string
	// Process is "" where the line need not name it.
	Process string
	// Outcome is the step's code, or says why it did not run. Result holds the fields of its result.
	Outcome, Result string
	// Elapsed is not set for a step that did not run.
	Elapsed ops.Opt[time.Duration]
}

// Step shows a step that has ended. A terminal gets one line that fits it, and a log gets all the text.
func (c *Console) Step(s Step) {
	c.print(func() {
		columns := c.screen.columns()
		if columns == 0 {
			c.screen.line(span{dim, s.Case + "  " + s.line()})
			return
		}
		c.showHeading(s.Case, columns)
		c.screen.line(span{dim, s.fitted(columns)})
	})
}

// Output shows a line that a process has printed. On a terminal, a long line goes on in further lines.
func (c *Console) Output(caseID, process, line string) {
	prefix := process + " | "
	c.print(func() {
		columns := c.screen.columns()
		if columns == 0 {
			c.screen.line(span{dim, caseID + "  " + prefix + line})
			return
		}
		c.showHeading(caseID, columns)
		prefix = shorten(printable(prefix), columns/2)
		for _, piece := range wrap(printable(line), columns-widthOf(prefix)) {
			c.screen.line(span{dim, prefix + piece})
		}
	})
}

// showHeading names the case of the lines that follow, unless the last heading did.
// The lines then need no room for the case's id.
func (c *Console) showHeading(caseID string, columns int) {
	if c.heading == caseID {
		return
	}
	c.heading = caseID
	for _, piece := range wrap(printable(caseID+":"), columns) {
		c.screen.line(span{plain, piece})
	}
}

// line gives the whole text of the step, without its case.
func (s Step) line() string {
	var text strings.Builder
	fmt.Fprintf(&text, "+%.6fs  %s:%d", s.Start.Seconds(), s.File, s.Line)
	addUnlessEmpty := func(format, value string) {
		if value != "" {
			fmt.Fprintf(&text, format, value)
		}
	}
	addUnlessEmpty(" [%s]", s.Item)
	text.WriteString("  " + s.Op)
	addUnlessEmpty(" %s", s.Arguments)
	addUnlessEmpty(" in %s", s.Process)
	if !s.Elapsed.Set {
		return text.String() + " " + s.Outcome
	}
	text.WriteString(" → " + s.Outcome)
	addUnlessEmpty(" %s", s.Result)
	fmt.Fprintf(&text, " (%s)", s.Elapsed.Value.Round(100*time.Nanosecond))
	return text.String()
}

// fitted shortens the step's line to a width. It cuts the least useful parts first.
func (s Step) fitted(columns int) string {
	// Escape and mask first: escapes change a text's width, and a credential that is cut would not be masked.
	for _, text := range []*string{&s.File, &s.Item, &s.Arguments, &s.Result} {
		*text = printable(*text)
	}
	excess := func() int { return widthOf(s.line()) - columns }
	if excess() > 0 {
		s.File = filepath.Base(s.File)
	}
	// The arguments and the result share the room that is left. Either takes what the other does not need.
	room := widthOf(s.Arguments) + widthOf(s.Result) - max(excess(), 0)
	s.Result = shorten(s.Result, max(room/2, room-widthOf(s.Arguments), 1))
	for _, text := range []*string{&s.Arguments, &s.File, &s.Item} {
		if over := excess(); over > 0 {
			*text = shorten(*text, max(widthOf(*text)-over, 1))
		}
	}
	return shorten(s.line(), columns)
}
