package hunt

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
)

// keepUnrepeated warns of a failure that did not come again, and keeps the first case of each title:
// a rare crash may be all that a night gives. The caller holds the mutex.
func (s *search) keepUnrepeated(out *outcome) {
	f := out.result.Failure
	if slices.Contains(s.unrepeated, f.Title) || len(s.unrepeated) == mostWarnings {
		return
	}
	s.unrepeated = append(s.unrepeated, f.Title)
	notes := []string{f.Title, "It failed once, and not when it was run again: try --repeat."}
	notes = slices.Concat(notes, s.needs(out), strings.Split(f.Message, "\n"))
	for _, frame := range f.Stack {
		notes = append(notes, frame.String())
	}
	name := fmt.Sprintf("unrepeated/%s-%.12s.yaml", f.Code, results.Digest(slices.Values([]string{out.text})))
	path, err := s.Keep(name, comments(notes)+out.text)
	if err != nil {
		s.unwritten = append(s.unwritten, fmt.Errorf("keep a failure: %w", err))
	}
	s.warnings = append(s.warnings, "a failure did not come again, and is no finding: "+f.Title+when(err == nil, " (its case is "+path+")"))
}
