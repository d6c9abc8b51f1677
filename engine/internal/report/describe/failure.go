package describe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"scenariorunner/engine/internal/results"
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

// Failed reports whether a case fails the run, or failed before it passed.
func Failed(c *results.Case) bool { return c.Status.FailsRun() || c.Status == results.Flaky }

// Kind is equal for cases that went wrong in the same way.
type Kind struct {
	scenario, place string
	// titles has a line for each failure.
	titles string
	status results.Status
	code   ops.Code
}

// KindOf gives the kind of a case that has failed. A crash or a hang is the same wherever it shows.
func KindOf(c *results.Case) Kind {
	k := Kind{scenario: c.Scenario, status: c.Status}
	if f := c.Decisive(); f != nil {
		k.place, k.code = Place(f), f.Code
		if f.Stack != nil {
			k.scenario, k.place = "", ""
		}
	}
	for _, f := range c.Failures() {
		k.titles += f.Title + "\n"
	}
	return k
}

// Role is the part that a line plays in the account of a failure.
type Role int

// The roles. Aside is for the source around the failed line, and for output.
const (
	Detail Role = iota
	Headline
	Caret
	Aside
)

// Line is one line of the account of a failure.
type Line struct {
	Role Role
	Text string
}

// lineLimit keeps a scenario or a log that is one huge line from filling a report.
const lineLimit = 1000

// Failure gives the account of what went wrong in a case, with at most logLines
// of its stack and of each process's output, and how to see it again.
func Failure(c *results.Case, logLines int) []Line {
	var lines []Line
	add := func(role Role, label, text string) {
		if text == "" {
			return
		}
		texts := strings.Split(strings.TrimRight(text, "\n"), "\n")
		lines = append(lines, Line{role, label + texts[0]})
		for _, further := range texts[1:] {
			lines = append(lines, Line{Detail, "  " + strings.TrimPrefix(further, "  ")})
		}
	}
	for _, f := range c.Failures() {
		add(Headline, Place(f)+": "+Label(c, f)+": ", cmp.Or(f.Message, "failed"))
		add(Detail, "native: ", f.Native)
		lines = append(lines, Source(f)...)
		add(Detail, "step: ", f.Step)
		if f.Proc != "main" {
			add(Detail, "process: ", f.Proc)
		}
		for _, around := range f.Context {
			add(Detail, "", around)
		}
		add(Detail, "title: ", Clip(f.Title, lineLimit))
		lines = append(lines, frames(f.Stack, max(logLines, fewestFrames))...)
	}
	if f := c.Failure; f != nil {
		for _, proc := range slices.Sorted(maps.Keys(f.Logs)) {
			lines = append(lines, output(proc, f.Logs[proc], logLines)...)
		}
	}
	add(Detail, "rerun: ", c.Rerun)
	add(Detail, "bundle: ", c.Bundle)
	add(Detail, "logs: ", c.Logs)
	return lines
}

// Label gives a failure's code, and marks an excused failure of a case that another failure fails.
func Label(c *results.Case, f *results.Failure) string {
	if f.Excused && c.Status != results.XFail {
		return string(f.Code) + " (excused)"
	}
	return string(f.Code)
}

// Account is [Failure] as one text, after the verdict unless that says no more.
func Account(c *results.Case, logLines int) string {
	var texts []string
	if verdict := Verdict(c); verdict != "" && (c.Status != results.Fail || c.Failure == nil) {
		texts = append(texts, verdict)
	}
	for _, line := range Failure(c, logLines) {
		texts = append(texts, line.Text)
	}
	return strings.Join(texts, "\n")
}

// Place gives file:line:column, as far as they are known.
func Place(f *results.Failure) string {
	switch {
	case f.Line <= 0:
		return f.File
	case f.Column <= 0:
		return fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	return fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column)
}

// Source gives the numbered lines around a failure, with a caret under its column.
func Source(f *results.Failure) []Line {
	var lines []Line
	for _, s := range f.Source {
		text := Clip(strings.TrimRight(s.Text, "\r\n"), lineLimit)
		if s.Number != f.Line {
			lines = append(lines, Line{Aside, fmt.Sprintf("%5d | %s", s.Number, text)})
			continue
		}
		lines = append(lines, Line{Detail, fmt.Sprintf("%5d | %s", s.Number, text)})
		if letters := []rune(text); 0 < f.Column && f.Column <= len(letters) {
			lines = append(lines, Line{Caret, "      | " + blank(letters[:f.Column-1]) + "^"})
		}
	}
	return lines
}

// blank gives white space as wide as the letters are on a terminal.
func blank(letters []rune) string {
	var b strings.Builder
	for _, r := range letters {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			b.WriteRune(r)
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			b.WriteString("  ")
		case !unicode.Is(unicode.Mn, r):
			b.WriteByte(' ')
		}
	}
	return b.String()
}

// fewestFrames reaches past those of an abort, in the briefest report.
const fewestFrames = 20

func frames(all []stack.Frame, limit int) (lines []Line) {
	for i, frame := range all {
		switch i {
		case 0:
			lines = append(lines, Line{Detail, "stack, innermost first:"})
		case limit:
			return append(lines, Line{Aside, "  … and " + Count(len(all)-i, "frame") + " more"})
		}
		line := Line{Detail, "  " + Clip(frame.String(), lineLimit)}
		if frame.System() {
			line.Role = Aside
		}
		lines = append(lines, line)
	}
	return lines
}

func output(proc, log string, limit int) (lines []Line) {
	for i, text := range Output(log, limit) {
		if i == 0 {
			lines = append(lines, Line{Detail, "last output of " + proc + ":"})
		}
		lines = append(lines, Line{Aside, "  | " + text})
	}
	return lines
}

// Output gives at most limit lines of what a process printed, and none if that is blank.
func Output(log string, limit int) []string {
	if strings.TrimSpace(log) == "" {
		return nil
	}
	texts := strings.Split(strings.TrimRight(log, "\r\n"), "\n")
	if cut := len(texts) - limit; cut > 0 {
		// A library may give the cause first and a long dump after, so both ends are kept.
		texts = slices.Replace(texts, limit/2, limit/2+cut, "… "+Count(cut, "line")+" left out")
	}
	for i, text := range texts {
		texts[i] = Clip(strings.TrimSuffix(text, "\r"), lineLimit)
	}
	return texts
}
