package shrink

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/ops"
)

// search is the state of one shrinking.
type search struct {
	*Job
	names
	minimiser[candidate]

	// symptom is the best draft's, and causes the steps that it must keep.
	symptom symptom
	causes  map[int]bool
	// took is how long the best draft runs. A candidate gets a few times that.
	took time.Duration
	// chances is how many runs a candidate may spend without failing. It is 0 for a failure that always comes.
	chances int
	// haste, if set, is the time-out that the failing step has in place of its own.
	haste time.Duration
	// refused holds the candidates that ran to their end without the failure.
	refused map[refusal]bool
	// hung holds the texts that were cut short since a pass last began to drop steps. A busy machine may be why, so they get another chance.
	hung    map[string]bool
	started time.Time
	runs    int
}

// candidate is a draft, with how much its failure may differ from the best draft's.
type candidate struct {
	draft
	latitude latitude
}

type refusal struct {
	text     string
	latitude latitude
}

// begin sees the first draft fail as the case did, unless the budget ends first.
// A step that times out gets less time, if it then fails in the same way.
func (s *search) begin() error {
	const mostRuns = 50
	was := symptomOf(0, s.Failed.Failure)
	var out outcome
	for run := range mostRuns {
		s.haste = 0
		if was.code == ops.Timeout && run < len(hastes) && s.original() > 3*hastes[run] && (run > 0 || !s.atEnd()) {
			s.haste = hastes[run]
		}
		t, err := s.prepare(s.hastened(s.best.draft))
		if err != nil {
			return fmt.Errorf("the case cannot be written as one file: %w", err)
		}
		out = s.run(s.budget, t)
		if now := out.symptom; now.code == was.code && now.op == was.op && (s.haste == 0 || now.wording == was.wording) {
			s.symptom, s.took, s.causes = now, out.took, s.names.causes(s.best.draft, now)
			return nil
		}
		if s.budget.Err() != nil {
			s.haste = 0
			return nil
		}
		if s.haste == 0 {
			s.Runs++
		}
	}
	return fmt.Errorf("written as one file and run alone, the case did not fail that way in %d runs: it ends with %s", mostRuns,
		cmp.Or(describe.Verdict(&out.result), string(out.result.Status)))
}

// hastes lists the shorter time-outs to try.
var hastes = []time.Duration{100 * time.Millisecond, time.Second}

// atEnd reports whether the case failed after its last step. The scenario's
// time-out holds there, and the shortest would be too short for its steps.
func (j *Job) atEnd() bool { return strings.Contains(j.Failed.Failure.Message, "when the case ended") }

// original is how long the case took to fail.
func (j *Job) original() time.Duration {
	return time.Duration(j.Failed.DurationS * float64(time.Second))
}

func (s *search) reduce(whole draft) (notes []string) {
	symptom := s.symptom
	s.minimise()
	if haste := s.haste; haste > 0 {
		// A step that is merely slow runs out of a short time too.
		s.haste, s.took = 0, s.original()
		switch {
		case s.fails(s.best, 1):
			s.haste = haste
			notes = append(notes, fmt.Sprintf("The time-out is cut to %s. It also fails with the original one.", haste))
		case s.budget.Err() != nil:
			s.haste = haste
			notes = append(notes, fmt.Sprintf("The time-out is cut to %s. There was no time left to try the original one.", haste))
		default:
			s.best, s.symptom = candidate{draft: whole}, symptom
			s.minimise()
		}
	}
	if s.chances > 0 {
		notes = append(notes, fmt.Sprintf("It fails only sometimes: run it with --repeat %d.", 2*s.chances))
	}
	return notes
}

func (s *search) minimise() {
	// Slow cases are first taken at their word, and measured once they are small.
	if s.Runs > 1 || s.took < s.Budget/100 {
		s.measure()
	}
	s.settle(s.passes()...)
	if s.chances == 0 && s.took < s.Budget/100 && s.measure() {
		clear(s.refused)
		s.settle(s.passes()...)
	}
}

// measure finds how often the best draft fails, and reports whether that is only sometimes.
func (s *search) measure() bool {
	const enoughFailures = 6
	t, err := s.prepare(s.hastened(s.best.draft))
	if err != nil {
		return false
	}
	limit, cancel := context.WithTimeout(s.budget, s.Budget/5)
	defer cancel()
	runs, failures := s.Runs, 1
	for failures < enoughFailures {
		out := s.run(limit, t)
		if limit.Err() != nil {
			break
		}
		if runs++; s.symptom.recurs(out.symptom, anyCounts) {
			failures++
		}
	}
	if failures < runs {
		s.chances = int(math.Ceil(4 * float64(runs) / float64(failures)))
		s.Progress(fmt.Sprintf("it failed in %d of %d runs, so each candidate gets up to %d", failures, runs, s.chances))
	}
	return failures < runs
}

// hastened gives a draft with the shorter time-out, if there is one.
func (s *search) hastened(d draft) draft {
	was := s.Failed.Failure
	switch {
	case s.haste == 0:
		return d
	case s.atEnd():
		return d.setHeader(literal(s.haste), "timeout")
	}
	return d.edit(func(st step) step {
		if st.origin.File.Name == was.File && int(st.origin.Line) == was.Line {
			st.keys = set(st.keys, literal(s.haste), "timeout")
		}
		return st
	})
}

// fails reports whether a candidate shows the best draft's symptom so many times, and if so takes up its figures.
func (s *search) fails(c candidate, times int) bool {
	kept := 0
	for _, step := range c.all() {
		if s.causes[step.id] {
			kept++
		}
	}
	if kept < len(s.causes) {
		return false
	}
	t, err := s.prepare(s.hastened(c.draft))
	if err != nil || s.hung[t.text] || s.refused[refusal{t.text, c.latitude}] {
		return false
	}
	var last outcome
	var longest time.Duration
	for failures, misses := 0, 0; failures < times; {
		// A candidate may hang where the case did not.
		patience, cancel := context.WithTimeout(s.budget, 2*s.took+300*time.Millisecond)
		out := s.run(patience, t)
		cut := patience.Err() != nil
		cancel()
		if s.runs++; s.symptom.recurs(out.symptom, c.latitude) {
			failures, last, longest = failures+1, out, max(longest, out.took)
		} else if misses++; misses > s.chances || s.budget.Err() != nil {
			s.hung[t.text] = cut
			s.refused[refusal{t.text, c.latitude}] = !cut && s.chances == 0
			return false
		}
	}
	s.symptom, s.took = last.symptom, longest
	s.Progress(fmt.Sprintf("%s, %d bytes, after %s and %s", describe.Count(len(c.all()), "step"), len(t.text),
		describe.Count(s.runs, "run"), time.Since(s.started).Round(100*time.Millisecond)))
	return true
}
