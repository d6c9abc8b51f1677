package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/width"
)

// maxFaults bounds the faults that are kept. Whoever has more mends these first.
const maxFaults = 500

// Fault is a slip in a scenario.
type Fault struct {
	Place   Place
	Message string
}

// Faults collects slips, each once however many cases share it. The zero value is empty.
type Faults struct {
	// Case, if set, names the case being checked, for faults that only some cases may have.
	Case func() string

	list  []Fault
	seen  map[faultKey]bool
	added int
}

type faultKey struct {
	file         string
	line, column int32
	format       string
}

// Addf records a fault, unless that place already has one of the same format.
func (f *Faults) Addf(at Place, format string, args ...any) { f.add(at, false, format, args) }

// AddInCasef is Addf for a fault that follows from the case's values, and names the case.
func (f *Faults) AddInCasef(at Place, format string, args ...any) { f.add(at, true, format, args) }

func (f *Faults) add(at Place, inCase bool, format string, args []any) {
	f.added++
	key := faultKey{at.File.Name, at.Line, at.Column, format}
	if f.seen[key] || f.Full() {
		return
	}
	if f.seen == nil {
		f.seen = map[faultKey]bool{}
	}
	f.seen[key] = true
	message := fmt.Sprintf(format, args...)
	if inCase && f.Case != nil {
		message += " (in " + f.Case() + ")"
	}
	f.list = append(f.list, Fault{at, message})
}

// Added counts every fault added so far, repeated ones too.
func (f *Faults) Added() int { return f.added }

// Full reports whether further faults are dropped.
func (f *Faults) Full() bool { return len(f.list) >= maxFaults }

// List gives the faults in the order of their places.
func (f *Faults) List() []Fault {
	slices.SortStableFunc(f.list, func(a, b Fault) int {
		return cmp.Or(
			cmp.Compare(a.Place.File.Name, b.Place.File.Name),
			cmp.Compare(a.Place.Line, b.Place.Line),
			cmp.Compare(a.Place.Column, b.Place.Column))
	})
	return f.list
}

// Render gives the fault with its source line and a caret, in lines that each
// end in \n. visible makes the author's text safe to print.
func (f Fault) Render(visible func(string) string) string {
	text := visible(strings.ReplaceAll(fmt.Sprintf("%s: %s", f.Place, f.Message), "\n", `\n`)) + "\n"
	line := []rune(strings.ReplaceAll(f.Place.File.Line(int(f.Place.Line)), "\t", " "))
	if len(line) == 0 {
		return text
	}
	const margin = 80
	start := min(max(int(f.Place.Column)-1, 0), len(line))
	end := min(start+min(int(f.Place.Width), margin), len(line))
	before, marked := visible(string(line[max(start-margin, 0):start])), visible(string(line[start:end]))
	after := visible(string(line[end:min(end+margin, len(line))]))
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
