package known

import (
	"strings"

	"scenariorunner/ops"
)

// Title is a failure's title, with what a hunt adds to it.
type Title struct {
	// Symptom is the failure's own title.
	Symptom string
	// Clue is where the library logged an error before the failure, or "".
	Clue string
	// Traits describe the variables that the failure needs.
	Traits []string
}

const (
	clueStart   = ", after an error at "
	traitsStart = ", with "
	traitsJoin  = " and "
)

// ParseTitle takes the end of a title for traits if that starts with a capital, as a variable does.
func ParseTitle(text string) (t Title) {
	if at := strings.LastIndex(text, traitsStart); at >= 0 {
		rest := text[at+len(traitsStart):]
		if rest != "" && 'A' <= rest[0] && rest[0] <= 'Z' {
			text, t.Traits = text[:at], strings.Split(rest, traitsJoin)
		}
	}
	t.Symptom, t.Clue, _ = strings.Cut(text, clueStart)
	return t
}

func (t Title) String() string {
	text := t.Symptom
	if t.Clue != "" {
		text += clueStart + t.Clue
	}
	if t.Traits != nil {
		text += traitsStart + strings.Join(t.Traits, traitsJoin)
	}
	return text
}

// Code gives the code that the title starts with.
func (t Title) Code() ops.Code {
	code, _, _ := strings.Cut(t.Symptom, ":")
	return ops.Code(code)
}

// NamesFunction reports whether the title is of a crash or a hang in a known function.
func (t Title) NamesFunction() bool {
	crash := t.Code() == ops.Crash && strings.Contains(t.Symptom, " in ")
	return crash || strings.HasPrefix(t.Symptom, string(ops.Timeout)+": a hang in ")
}

// generic reports whether many bugs share the title: it says only how something
// went wrong, and neither where in the code nor under which settings.
func (t Title) generic() bool {
	if t.NamesFunction() || t.Clue != "" || t.Traits != nil {
		return false
	}
	switch t.Code() {
	case ops.Mismatch, ops.Truncated, ops.Timeout, ops.Crash, ops.DeviceFault,
		ops.PeerLost, ops.Unreachable, ops.Canceled:
		return true
	}
	return false
}
