package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/width"
)

const (
	// maxFaults bounds the diagnostics that are kept. Whoever has more mends these first.
	maxDiagnostics = 500
	// maxMessage bounds a message, which may quote the author's text.
	maxMessage = 4 << 10
)

// Diagnostic is an error or a warning in a scenario.
type Diagnostic struct {
	Place   Place
	Message string
}

// Diagnostics collects errors or warnings, each once however many cases share it. The zero value is empty.
type Diagnostics struct {
	// Case, if set, names the case being checked, for diagnostics that only some cases may have.
	Case func() string

	// Cut says that a search has ended early.
	Cut bool

	list         []Diagnostic
	seen         map[diagnosticKey]bool
	added, fresh int
	aborted      bool
}

type diagnosticKey struct {
	file         string
	line, column int32
	format       string
}

// Addf records a diagnostic, unless that place already has one of the same format.
func (f *Diagnostics) Addf(at Place, format string, args ...any) { f.add(at, false, format, args) }

// AddInCasef is Addf for a diagnostic that follows from the case's values, and names the case.
func (f *Diagnostics) AddInCasef(at Place, format string, args ...any) { f.add(at, true, format, args) }

func (f *Diagnostics) add(at Place, inCase bool, format string, args []any) {
	f.added, f.fresh = f.added+1, f.fresh+1
	key := diagnosticKey{at.File.Name, at.Line, at.Column, format}
	if f.Full() || f.seen[key] {
		return
	}
	if f.seen == nil {
		f.seen = map[diagnosticKey]bool{}
	}
	f.seen[key] = true
	message := fmt.Sprintf(format, args...)
	if inCase && f.Case != nil {
		message += " (in " + f.Case() + ")"
	}
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage/2]+"…"+message[len(message)-maxMessage/2:], "")
	}
	f.list = append(f.list, Diagnostic{at, message})
}

// Abortf records that a limit is passed, which ends the search for diagnostics.
func (f *Diagnostics) Abortf(at Place, format string, args ...any) {
	f.Addf(at, format, args...)
	f.aborted = true
}

// Fresh counts the diagnostics added since it was last called.
func (f *Diagnostics) Fresh() (count int) {
	count, f.fresh = f.fresh, 0
	return count
}

// Added counts every diagnostic added so far, repeated ones too.
func (f *Diagnostics) Added() int { return f.added }

// Full reports whether further diagnostics are dropped, so that the search should end.
func (f *Diagnostics) Full() bool { return f.aborted || len(f.list) >= maxDiagnostics }

// Partial reports whether there may be more diagnostics than those listed.
func (f *Diagnostics) Partial() bool { return f.Cut || f.Full() }

// List gives the diagnostics in the order of their places.
func (f *Diagnostics) List() []Diagnostic {
	slices.SortStableFunc(f.list, func(a, b Diagnostic) int { return a.Place.compare(b.Place) })
	return f.list
}

func (p Place) compare(q Place) int {
	return cmp.Or(cmp.Compare(p.File.Name, q.File.Name), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
}

// Compare orders by place, and then by message.
func (f Diagnostic) Compare(g Diagnostic) int {
	return cmp.Or(f.Place.compare(g.Place), cmp.Compare(f.Message, g.Message))
}

// Render gives the diagnostic with its source line and a caret, in lines that each
// end in \n. visible makes the author's text safe to print.
func (f Diagnostic) Render(visible func(string) string) string {
	text := visible(strings.ReplaceAll(fmt.Sprintf("%s: %s", f.Place, f.Message), "\n", `\n`)) + "\n"
	line := f.Place.letters()
	if len(line) == 0 {
		return text
	}
	const margin = 80
	start := min(max(int(f.Place.Column)-1, 0), len(line))
	end := min(start+min(int(f.Place.Width), margin), len(line))
	show := func(part []rune) string { return visible(strings.ReplaceAll(string(part), "\t", " ")) }
	before, marked, after := show(line[max(start-margin, 0):start]), show(line[start:end]), show(line[end:min(end+margin, len(line))])
	number := fmt.Sprintf("%5d", f.Place.Line)
	return fmt.Sprintf("%s%s | %s%s%s\n%*s | %*s%s\n", text, number, before, marked, after,
		len(number), "", cells(before), "", strings.Repeat("^", max(cells(marked), 1)))
}

// cells gives the columns that text takes on a terminal.
func cells(text string) int {
	n := 0
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
