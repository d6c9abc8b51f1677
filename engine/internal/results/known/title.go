package known

import (
	"slices"
	"strings"

	"scenariorunner/ops"
)

// Title is a failure's title, with the parts that a hunt adds to it.
//
// A hunt holds these parts as data, and [Title.String] joins them for the reports. Users copy
// that text into a --known file, so [parseTitle] takes it apart again. Nothing else reads a title.
type Title struct {
	// Symptom is the failure's own title.
	Symptom string
	// Clue is the place where the library logged an error before the failure, or "".
	Clue string
	// Traits describe the variables that the failure needs.
	Traits []string
}

// The words between the parts of a title.
const (
	beforeClue    = ", after an error at "
	beforeTraits  = ", with "
	betweenTraits = " and "
)

func (t Title) String() string {
	text := t.Symptom
	if t.Clue != "" {
		text += beforeClue + t.Clue
	}
	if len(t.Traits) > 0 {
		text += beforeTraits + strings.Join(t.Traits, betweenTraits)
	}
	return text
}

// parseTitle is the inverse of [Title.String].
func parseTitle(text string) Title {
	var title Title
	// A symptom may hold ", with " too. Traits differ in that they start with the name of a variable.
	if at := strings.LastIndex(text, beforeTraits); at >= 0 {
		rest := text[at+len(beforeTraits):]
		if startsWithCapital(rest) {
			title.Traits = strings.Split(rest, betweenTraits)
			text = text[:at]
		}
	}
	title.Symptom, title.Clue, _ = strings.Cut(text, beforeClue)
	return title
}

func startsWithCapital(text string) bool {
	return text != "" && 'A' <= text[0] && text[0] <= 'Z'
}

// Covers reports whether an entry with this title excuses a failure in a hunt.
// The failure must have the entry's symptom, its clue if it has one, and all its traits.
func (t Title) Covers(failure Title) bool {
	if t.Symptom != failure.Symptom {
		return false
	}
	if t.Clue != "" && t.Clue != failure.Clue {
		return false
	}
	for _, trait := range t.Traits {
		if !slices.Contains(failure.Traits, trait) {
			return false
		}
	}
	return true
}

// code gives the code that the title starts with.
func (t Title) code() ops.Code {
	code, _, _ := strings.Cut(t.Symptom, ":")
	return ops.Code(code)
}

// isGeneric reports whether many bugs share the title: it says only how something
// went wrong, and neither where in the code nor under which settings.
func (t Title) isGeneric() bool {
	return !t.namesPlaceInCode() && t.Clue == "" && t.Traits == nil
}

// namesPlaceInCode reports whether the title of a failure with a stack names a function or an assertion.
func (t Title) namesPlaceInCode() bool {
	event, place, hasPlace := strings.Cut(t.Symptom, " in ")
	hasStack := t.code() == ops.Crash || t.code() == ops.Exception || event == string(ops.Timeout)+": a hang"
	if !hasPlace || !hasStack {
		return false
	}
	if strings.Contains(place, ": assertion ") {
		return true
	}
	// The place is as in "libucp.so.0, under ucp_put_nbx, at its line 7". All but the first part may be missing.
	top, rest, _ := strings.Cut(place, ", ")
	if caller, hasCaller := strings.CutPrefix(rest, "under "); hasCaller {
		caller, _, _ = strings.Cut(caller, ", ")
		return isTellingFunction(top) || isTellingFunction(caller)
	}
	return isTellingFunction(top)
}

// isTellingFunction reports whether a frame's name sets a bug apart. A frame without a function is
// named after its library, every program has a main, and "…" stands for a value that a title leaves out.
func isTellingFunction(name string) bool {
	isLibrary := strings.HasSuffix(name, ".so") || strings.Contains(name, ".so.")
	return !isLibrary && name != "main" && !strings.Contains(name, "…")
}
