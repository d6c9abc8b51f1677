package lanes

import (
	"fmt"
	"path/filepath"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// spellLength spells the length of a step or an event in the unit that suits it.
func spellLength(us float64) string {
	// The bounds keep rounding from giving "1000µs".
	switch {
	case us < 999.5:
		return fmt.Sprintf("%.0fµs", max(us, 1))
	case us < 9950:
		return fmt.Sprintf("%.1fms", us/1e3)
	default:
		return describe.Duration(us / 1e6)
	}
}

// spellPlace gives "line 12" for the case's own file, and "_setup.yaml:12" for an included file.
func spellPlace(file string, line int) string {
	if file == "" {
		return fmt.Sprintf("line %d", line)
	}
	return fmt.Sprintf("%s:%d", filepath.Base(file), line)
}

// stepDetails gives the words that tell a step from others with the same op.
func stepDetails(s *results.Step) string {
	details := []string{spellPlace(s.File, s.Line)}
	if s.Name != "" {
		details = append(details, s.Name)
	}
	if s.Round != nil {
		details = append(details, fmt.Sprintf("round %d", *s.Round))
	}
	if s.Item != "" {
		details = append(details, s.Item)
	}
	return strings.Join(details, ", ")
}

// stepOutcome says how a step ended, or is "" for a plain success.
func stepOutcome(s *results.Step) string {
	switch {
	case s.Failed && s.Error != "":
		return "✕ failed: " + string(s.Error)
	case s.Failed:
		return "✕ failed"
	case s.Halted:
		return "halted while still running"
	case s.Error != "":
		return "ended with " + string(s.Error)
	default:
		return ""
	}
}

var deathWords = map[results.EventKind]string{
	results.Kill:    "killed",
	results.Exit:    "exited",
	results.Crash:   "crashed",
	results.Overrun: "killed: it did not answer",
	results.Halt:    "killed: the case was ending",
}

// look gives a mark's CSS class and text. An unknown kind of event, from a later release, is shown by its name.
func (m mark) look() (class, text string) {
	e := m.event
	request := "request of " + spellPlace(e.File, e.Line)
	switch {
	case e.Kind.EndsProcess():
		return "death", "■ " + deathWords[e.Kind]
	case e.Kind == results.ProcessStart:
		return "birth", "starts, in " + spellLength(e.ElapsedUS)
	case e.Kind == results.Freeze && m.isEnd:
		return "freeze", "resumed after " + spellLength(e.ElapsedUS)
	case e.Kind == results.Freeze:
		return "freeze", "frozen"
	case e.Kind == results.Request && m.isEnd:
		return "request", "● " + request + " ends after " + spellLength(e.ElapsedUS)
	case e.Kind == results.Request && e.Open:
		return "request", "○ " + request + " opens, and is never seen to end"
	case e.Kind == results.Request:
		return "request", "○ " + request + " opens"
	default:
		return "birth", string(e.Kind)
	}
}

// spellEnd says in what state the case has left a process.
func (s state) spellEnd() string {
	var facts []string
	if s.dead {
		facts = append(facts, "not running")
	}
	if s.frozen {
		facts = append(facts, "still frozen")
	}
	if s.requests > 0 {
		facts = append(facts, describe.Count(s.requests, "request")+" still open")
	}
	return strings.Join(facts, ", ")
}

// caption says which steps the timeline has, and where its failure is.
func caption(c *results.Case) string {
	text := describe.Count(len(c.Steps), "step")
	if c.OmittedSteps > 0 {
		text = fmt.Sprintf("The last %d of %d steps", len(c.Steps), len(c.Steps)+c.OmittedSteps)
	}
	if c.Status == results.Flaky {
		text += " of the failed attempt"
	}
	text += ", with time running down."
	// A failure during cleanup may be the death of a process that had no part in the marked step.
	if f := c.Failure; f != nil && f.Phase != "" && f.Proc != "" {
		return text + fmt.Sprintf(" The failure showed in %s only during cleanup.", f.Proc)
	}
	for _, s := range c.Steps {
		if s.Failed {
			return text + fmt.Sprintf(" %s at %s failed in %s.", s.Op, spellPlace(s.File, s.Line), s.Process)
		}
	}
	return text
}
