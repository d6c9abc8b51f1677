package hunt

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/known"
	"scenariorunner/engine/internal/run"
)

// turns sums up the runs of one of the user's cases.
type turns struct {
	// judged says that some run has passed or failed. If none has, remark says why the latest did not.
	judged bool
	remark string
}

// take counts a case, and keeps its finding unless an earlier finding has the same cause.
func (s *search) take(r report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := r.first
	s.summary.AddEmulation(&first.result)
	if first.own != nil && !s.turns[first.own].judged {
		judged := first.verdict == passed || first.verdict == failed
		s.turns[first.own] = turns{judged: judged, remark: first.remark}
	}

	if first.verdict == unjudged {
		// A case that was only interrupted is no error.
		if s.ctx.Err() == nil {
			s.unjudged++
			s.warn("a case could not be judged: " + first.remark)
		}
		return
	}
	s.counts.Cases++
	first.target.countUse(first.variables, first.verdict == refused)
	switch first.verdict {
	case refused:
		s.counts.Refused++
		s.lastRefusal = first.remark
	case failed:
		s.takeFailure(r)
	}
}

// takeFailure counts a failed case by what its examination found. The caller holds the mutex.
func (s *search) takeFailure(r report) {
	if r.last == nil && s.ctx.Err() != nil {
		s.warn("the hunt was interrupted before a failure could be run again: " + r.first.result.Failure.Title)
		return
	}
	if r.last == nil {
		s.counts.Unrepeated++
		return
	}

	r.last.target.avoid(r.last.cause().traitTexts())
	earlier := s.findingOf(r.last)
	switch {
	case r.dismissed:
		s.counts.Unrepeated++
	case r.last.listed():
		s.counts.Known++
	case earlier != nil:
		earlier.Hits++
	case r.finding != nil:
		s.keep(r.finding)
	}
}

// warn adds a warning to the record, once. The caller holds the mutex.
func (s *search) warn(text string) {
	const mostWarnings = 20
	if len(s.warnings) < mostWarnings && !slices.Contains(s.warnings, text) {
		s.warnings = append(s.warnings, text)
	}
}

// complete puts the counts and the findings of a search that has ended into its record.
func (s *search) complete(record *results.Run) {
	record.Hunt = &s.counts
	record.Warnings = append(record.Warnings, s.warnings...)
	if s.Selection.Shard.Count > 0 {
		record.Identity = s.identity
	}

	// A hunt without findings writes an empty list, and not null.
	record.Findings = []results.Finding{}
	for _, f := range s.findings {
		record.Findings = append(record.Findings, f.Finding)
		record.Cases = append(record.Cases, f.seen.result)
	}
	record.Cases = append(record.Cases, s.summaryCase())
	record.Cases = append(record.Cases, s.casesNotJudged()...)
	for i := range record.Cases {
		record.Cases[i].Order = i
		record.Summary.Add(record.Cases[i].Status)
	}
}

// summaryCase gives the case that stands for the whole search. It passes only if the search could judge its cases.
func (s *search) summaryCase() results.Case {
	c := s.summary
	c.ID = "the search"
	if part := s.Selection.Shard; part.Count > 0 {
		c.ID += fmt.Sprintf(" of shard %d", part.Index)
	}
	c.Scenario = known.Generated
	c.DurationS = time.Since(s.started).Seconds()
	switch {
	case s.unjudged > 0:
		c.Status = results.Unfinished
		c.Reason = describe.Count(s.unjudged, "case") + " could not be judged"
	case s.counts.Cases == s.counts.Refused:
		c.Status = results.Skip
		c.Reason = "no case could be judged" + when(s.lastRefusal != "", ": "+s.lastRefusal)
	default:
		c.Status = results.Pass
	}
	return c
}

// casesNotJudged gives, as skipped, the user's cases that no run has judged.
// Each is reported by the shard that draws it first.
func (s *search) casesNotJudged() []results.Case {
	var cases []results.Case
	for i := range s.own {
		turns := s.turns[&s.own[i]]
		if turns.judged || !shard.Holds(s.Selection.Shard, i) {
			continue
		}
		c := run.Describe(s.own[i])
		c.Status = results.Skip
		c.Reason = cmp.Or(turns.remark, "the hunt ended before its turn")
		cases = append(cases, c)
	}
	return cases
}
