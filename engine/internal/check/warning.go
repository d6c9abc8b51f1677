package check

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/lang/source"
)

const maxWarnings = 500

// warnings collects the places where a valid scenario probably checks less than its author thinks.
type warnings struct {
	found map[source.Diagnostic]bool
	// suspected holds the warnings that the current scenario may get. Each is true until a case clears it.
	suspected map[source.Diagnostic]bool
}

func newWarnings() *warnings {
	return &warnings{found: map[source.Diagnostic]bool{}, suspected: map[source.Diagnostic]bool{}}
}

// Warnings gives the warnings of all the scenarios so far, in the order of their places.
func (c *Checker) Warnings() []source.Diagnostic {
	sorted := slices.SortedFunc(maps.Keys(c.warnings.found), source.Diagnostic.Compare)
	// A file that is both named and included has been read twice.
	return slices.CompactFunc(sorted, func(a, b source.Diagnostic) bool { return a.Compare(b) == 0 })
}

// warn gives a warning, whatever other cases show.
func (w *warnings) warn(at source.Place, message string) {
	if len(w.found) < maxWarnings {
		w.found[source.Diagnostic{Place: at, Message: message}] = true
	}
}

// suspect notes whether a warning holds in this case. It is given if it holds in every case that reaches the place.
func (w *warnings) suspect(at source.Place, holds bool, message string) {
	warning := source.Diagnostic{Place: at, Message: message}
	heldSoFar, seen := w.suspected[warning]
	if !seen || heldSoFar {
		w.suspected[warning] = holds
	}
}

// settle ends a scenario, and gives the suspected warnings that no case has cleared.
func (w *warnings) settle() {
	maps.DeleteFunc(w.suspected, func(_ source.Diagnostic, holds bool) bool { return !holds })
	for _, warning := range slices.SortedFunc(maps.Keys(w.suspected), source.Diagnostic.Compare) {
		w.warn(warning.Place, warning.Message)
	}
	clear(w.suspected)
}
