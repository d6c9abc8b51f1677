package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"scenariorunner/engine/internal/secret"
)

const (
	// maxDiagnostics bounds the diagnostics that are kept. Whoever has more mends these first.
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
func (d *Diagnostics) Addf(at Place, format string, args ...any) { d.add(at, false, format, args) }

// AddInCasef is Addf for a diagnostic that follows from the case's values, and names the case.
func (d *Diagnostics) AddInCasef(at Place, format string, args ...any) { d.add(at, true, format, args) }

func (d *Diagnostics) add(at Place, inCase bool, format string, args []any) {
	d.added, d.fresh = d.added+1, d.fresh+1
	key := diagnosticKey{at.File.Name, at.Line, at.Column, format}
	if d.Full() || d.seen[key] {
		return
	}
	if d.seen == nil {
		d.seen = map[diagnosticKey]bool{}
	}
	d.seen[key] = true
	message := fmt.Sprintf(format, args...)
	if inCase && d.Case != nil {
		message += " (in " + d.Case() + ")"
	}
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage/2]+"…"+message[len(message)-maxMessage/2:], "")
	}
	d.list = append(d.list, Diagnostic{at, message})
}

// Abortf records that a limit is passed, which ends the search for errors.
func (d *Diagnostics) Abortf(at Place, format string, args ...any) {
	d.Addf(at, format, args...)
	d.aborted = true
}

// Fresh counts the diagnostics added since it was last called.
func (d *Diagnostics) Fresh() (count int) {
	count, d.fresh = d.fresh, 0
	return count
}

// Added counts every diagnostic added so far, repeated ones too.
func (d *Diagnostics) Added() int { return d.added }

// Full reports whether further diagnostics are dropped, so that the search should end.
func (d *Diagnostics) Full() bool { return d.aborted || len(d.list) >= maxDiagnostics }

// Partial reports whether there may be more diagnostics than those listed.
func (d *Diagnostics) Partial() bool { return d.Cut || d.Full() }

// List gives the diagnostics in the order of their places.
func (d *Diagnostics) List() []Diagnostic {
	slices.SortStableFunc(d.list, func(a, b Diagnostic) int { return a.Place.compare(b.Place) })
	return d.list
}

func (p Place) compare(q Place) int {
	return cmp.Or(cmp.Compare(p.File.Name, q.File.Name), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
}

// Compare orders by place, and then by message.
func (d Diagnostic) Compare(other Diagnostic) int {
	return cmp.Or(d.Place.compare(other.Place), cmp.Compare(d.Message, other.Message))
}

// Render gives the diagnostic with its source line and a caret, in lines that each
// end in \n. visible makes the author's text safe to print.
func (d Diagnostic) Render(visible func(string) string) string {
	text := visible(strings.ReplaceAll(fmt.Sprintf("%s: %s", d.Place, d.Message), "\n", `\n`)) + "\n"
	line := d.Place.letters()
	if len(line) == 0 {
		return text
	}
	// The caret's parts would cut a credential into pieces that could no longer be found.
	if hidden := secret.Hide(string(line)); hidden != string(line) {
		return fmt.Sprintf("%s%5d | %.400s\n", text, d.Place.Line, visible(hidden))
	}
	const margin = 80
	start := min(max(int(d.Place.Column)-1, 0), len(line))
	end := min(start+min(int(d.Place.Width), margin), len(line))
	show := func(part []rune) string { return visible(strings.ReplaceAll(string(part), "\t", " ")) }
	before, marked, after := show(line[max(start-margin, 0):start]), show(line[start:end]), show(line[end:min(end+margin, len(line))])
	number := fmt.Sprintf("%5d", d.Place.Line)
	return fmt.Sprintf("%s%s | %s%s%s\n%*s | %*s%s\n", text, number, before, marked, after,
		len(number), "", cells(before), "", strings.Repeat("^", max(cells(marked), 1)))
}

// cells gives the columns that text takes on a terminal.
func cells(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
