package hunt

import (
	"slices"

	"scenariorunner/ops"
)

// isNew reports whether a failure is neither listed by --known nor explained by an earlier finding.
func (s *search) isNew(out *outcome) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.findingOf(out) == nil && !out.listed()
}

// findingOf gives the earlier finding that explains a failure, or nil. The caller holds the mutex.
func (s *search) findingOf(out *outcome) *finding {
	c := out.cause()
	explains := func(f *finding) bool {
		switch {
		case out.unrepeated && f.cause.symptom == c.symptom:
			return true
		case f.seen.unrepeated:
			// That finding is not shrunk, so a failure that does happen again deserves a file of its own.
			return f.Title == c.title()
		}
		return f.cause.explains(c)
	}
	i := slices.IndexFunc(s.findings, explains)
	if i < 0 {
		return nil
	}
	return s.findings[i]
}

// claim reports whether a failure is to be shrunk, and steers further cases round its traits.
// It refuses a failure while another of the same cause is being shrunk, until that one's release is called.
func (s *search) claim(out *outcome) (release func(), claimed bool) {
	// A hunt that must be repeatable cannot let timing decide, so it shrinks both failures.
	if s.Cases > 0 {
		return func() {}, true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := out.cause()
	out.target.avoid(c.traitTexts())

	covers := func(other *cause) bool {
		// A timeout may yet turn out to be no bug, so it covers only other timeouts.
		if other.code == ops.Timeout && c.code != ops.Timeout {
			return false
		}
		return other.explains(c)
	}
	if slices.ContainsFunc(s.claimed, covers) {
		return nil, false
	}
	s.claimed = append(s.claimed, &c)
	release = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.claimed = slices.DeleteFunc(s.claimed, func(other *cause) bool { return other == &c })
	}
	return release, true
}
