package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// maxDiagnostics bounds the diagnostics that are kept. An author who has more must mend these first.
	maxDiagnostics = 500
	// maxMessage bounds the bytes of a message, which may quote the author's text.
	maxMessage = 4 << 10
)

// Diagnostic is an error or a warning in a scenario.
type Diagnostic struct {
	Place   Place
	Message string
}

// Compare orders diagnostics by place, and then by message.
func (d Diagnostic) Compare(other Diagnostic) int {
	return cmp.Or(d.Place.compare(other.Place), cmp.Compare(d.Message, other.Message))
}

// Diagnostics collects errors or warnings. It keeps each diagnostic once, however many cases share it.
// The zero value is empty.
type Diagnostics struct {
	// Case, if set, names the case being checked, for diagnostics that only some cases may have.
	Case func() string

	// Cut says that the search for diagnostics has ended early.
	Cut bool

	list []Diagnostic
	seen map[diagnosticKey]bool
	// added counts all diagnostics, repeated ones too. fresh counts them since the last call of Fresh.
	added, fresh int
	aborted      bool
}

// diagnosticKey is equal for two diagnostics that differ only in the values of their cases.
type diagnosticKey struct {
	file         string
	line, column int32
	format       string
}

// Addf records a diagnostic, unless that place already has a diagnostic of the same format.
func (d *Diagnostics) Addf(at Place, format string, args ...any) {
	if d.admit(at, format) {
		d.keep(at, fmt.Sprintf(format, args...))
	}
}

// AddInCasef is Addf for a diagnostic that follows from the case's values. The message names the case.
func (d *Diagnostics) AddInCasef(at Place, format string, args ...any) {
	if !d.admit(at, format) {
		return
	}
	message := fmt.Sprintf(format, args...)
	if d.Case != nil {
		message += " (in " + d.Case() + ")"
	}
	d.keep(at, message)
}

// Abortf records that a limit is passed, which ends the search for diagnostics.
func (d *Diagnostics) Abortf(at Place, format string, args ...any) {
	d.Addf(at, format, args...)
	d.aborted = true
}

// admit counts a diagnostic, and reports whether it is new and the list has room for it.
func (d *Diagnostics) admit(at Place, format string) bool {
	d.added++
	d.fresh++
	key := diagnosticKey{file: at.File.Name, line: at.Line, column: at.Column, format: format}
	if d.Full() || d.seen[key] {
		return false
	}
	if d.seen == nil {
		d.seen = map[diagnosticKey]bool{}
	}
	d.seen[key] = true
	return true
}

// keep lists a diagnostic. A message that is too long loses its middle.
func (d *Diagnostics) keep(at Place, message string) {
	if len(message) > maxMessage {
		start := message[:maxMessage/2]
		end := message[len(message)-maxMessage/2:]
		message = strings.ToValidUTF8(start+"…"+end, "")
	}
	d.list = append(d.list, Diagnostic{Place: at, Message: message})
}

// Fresh counts the diagnostics that were added since the last call of Fresh.
func (d *Diagnostics) Fresh() int {
	count := d.fresh
	d.fresh = 0
	return count
}

// Added counts every diagnostic added so far, repeated ones too.
func (d *Diagnostics) Added() int { return d.added }

// Full reports whether further diagnostics are dropped, so that the search should end.
func (d *Diagnostics) Full() bool {
	return d.aborted || len(d.list) >= maxDiagnostics
}

// Partial reports whether the list may lack some diagnostics.
func (d *Diagnostics) Partial() bool {
	return d.Cut || d.Full()
}

// List gives the diagnostics in the order of their places.
func (d *Diagnostics) List() []Diagnostic {
	slices.SortStableFunc(d.list, func(a, b Diagnostic) int { return a.Place.compare(b.Place) })
	return d.list
}
