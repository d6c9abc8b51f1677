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
)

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

// fewestFrames reaches past the frames of an abort, in the briefest report.
const fewestFrames = 20

// Failure gives the account of a case's failures, and says how to see them again.
// It has at most logLines of each stack and of each process's output.
func Failure(c *results.Case, logLines int) []Line {
	var lines []Line
	for _, f := range c.Failures() {
		lines = append(lines, failureLines(c, f)...)
		lines = append(lines, stackLines(f.Stack, max(logLines, fewestFrames))...)
	}
	if f := c.Failure; f != nil {
		for _, proc := range slices.Sorted(maps.Keys(f.Logs)) {
			lines = append(lines, outputLines(proc, f.Logs[proc], logLines)...)
		}
	}
	lines = appendText(lines, Detail, "rerun: ", c.Rerun)
	lines = appendText(lines, Detail, "bundle: ", c.Bundle)
	return appendText(lines, Detail, "logs: ", c.Logs)
}

// failureLines gives the message of one failure, and where the failure happened.
func failureLines(c *results.Case, f *results.Failure) []Line {
	lines := appendText(nil, Headline, Place(f)+": "+Label(c, f)+": ", cmp.Or(f.Message, "failed"))
	lines = appendText(lines, Detail, "native: ", f.Native)
	lines = append(lines, Source(f)...)
	lines = appendText(lines, Detail, "step: ", f.Step)
	if f.Proc != "main" {
		lines = appendText(lines, Detail, "process: ", f.Proc)
	}
	for _, around := range f.Context {
		lines = appendText(lines, Detail, "", around)
	}
	return appendText(lines, Detail, "title: ", Clip(f.Title, lineLimit))
}

// appendText adds a text after its label, unless the text is empty. Its further lines are indented details.
func appendText(lines []Line, role Role, label, text string) []Line {
	if text == "" {
		return lines
	}
	textLines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	lines = append(lines, Line{role, label + textLines[0]})
	for _, further := range textLines[1:] {
		lines = append(lines, Line{Detail, "  " + strings.TrimPrefix(further, "  ")})
	}
	return lines
}

// Label gives a failure's code, and marks an excused failure of a case that another failure fails.
func Label(c *results.Case, f *results.Failure) string {
	if f.Excused && c.Status != results.XFail {
		return string(f.Code) + " (excused)"
	}
	return string(f.Code)
}

// Account is [Failure] as one text, after the verdict unless the verdict only repeats the failure.
func Account(c *results.Case, logLines int) string {
	var texts []string
	repeatsFailure := c.Status == results.Fail && c.Failure != nil
	if verdict := Verdict(c); verdict != "" && !repeatsFailure {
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
		case !unicode.Is(unicode.Mn, r): // A combining mark takes no room.
			b.WriteByte(' ')
		}
	}
	return b.String()
}

// stackLines gives at most limit frames. The system's own frames are asides.
func stackLines(frames []stack.Frame, limit int) []Line {
	if len(frames) == 0 {
		return nil
	}
	lines := []Line{{Detail, "stack, innermost first:"}}
	for _, frame := range frames[:min(len(frames), limit)] {
		role := Detail
		if frame.System() {
			role = Aside
		}
		lines = append(lines, Line{role, "  " + Clip(frame.String(), lineLimit)})
	}
	if len(frames) > limit {
		lines = append(lines, Line{Aside, "  … and " + Count(len(frames)-limit, "frame") + " more"})
	}
	return lines
}

func outputLines(proc, log string, limit int) []Line {
	texts := Output(log, limit)
	if texts == nil {
		return nil
	}
	lines := []Line{{Detail, "last output of " + proc + ":"}}
	for _, text := range texts {
		lines = append(lines, Line{Aside, "  | " + text})
	}
	return lines
}

// Output gives at most limit lines of a process's output, and none if the output is blank.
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
