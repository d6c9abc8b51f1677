package hunt

import (
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/results/known"
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

// judge gives a run its verdict.
func (out *outcome) judge() {
	switch out.result.Status {
	case results.Unfinished:
		out.verdict = unjudged
	case results.Skip:
		out.verdict = refused
		out.remark = out.result.Reason
	case results.Fail:
		out.judgeFailures()
	default:
		out.verdict = passed
	}
}

// judgeFailures judges each failure of a run by itself, so that a refused or known failure hides no other.
func (out *outcome) judgeFailures() {
	var bugs, mistakes []*results.Failure
	for _, f := range out.result.Failures() {
		if f.Mistake {
			mistakes = append(mistakes, f)
		} else if !f.Excused && !out.target.Refused(out.symptomOf(f), out.variables) {
			bugs = append(bugs, f)
		}
	}
	switch {
	case len(bugs) > 0:
		out.verdict = failed
		out.putFirst(out.firstUnknown(bugs))
	case len(mistakes) > 0:
		out.verdict = unjudged
		out.remark = mistakes[0].Message
	default:
		out.verdict = refused
		out.remark = out.result.Failure.Message
	}
}

// firstUnknown gives the first failure that --known does not list, or the very first if it lists them all.
func (out *outcome) firstUnknown(failures []*results.Failure) *results.Failure {
	for _, f := range failures {
		if !out.isKnown(f) {
			return f
		}
	}
	return failures[0]
}

// putFirst makes a failure the run's first, which is the failure that the hunt follows up.
func (out *outcome) putFirst(f *results.Failure) {
	result := &out.result
	// Only the first failure of a case carries the processes' output.
	logs := result.Failure.Logs
	result.Failure.Logs = nil
	f.Logs = logs

	result.OtherFailures = slices.DeleteFunc(result.Failures(), func(other *results.Failure) bool { return other == f })
	result.Failure = f
}

// listed reports whether the run has failed, and only in ways that --known lists.
func (out *outcome) listed() bool {
	return out.verdict == failed && out.isKnown(out.result.Failure)
}

// isKnown reports whether --known has an entry for one of the run's failures.
func (out *outcome) isKnown(f *results.Failure) bool {
	title := out.causeOf(f).titleParts()
	entries := slices.Concat(out.target.known, out.target.knownFor[out.own])
	return slices.ContainsFunc(entries, func(entry known.Title) bool { return entry.Covers(title) })
}

// cause gives the cause of the failure that the hunt follows up.
func (out *outcome) cause() cause { return out.causeOf(out.result.Failure) }

func (out *outcome) causeOf(f *results.Failure) cause {
	trace := stack.Trace{Frames: f.Stack}
	c := cause{
		code:    f.Code,
		symptom: f.Title,
		holder:  trace.Holder(out.target.backends.ReportsErrors),
		traits:  traitsOf(out.target, out.variables),
		own:     out.own != nil,
	}
	// A crash or an exception tells its own place. Any other failure may follow an error that the library has logged.
	if f.Code == ops.Crash || f.Code == ops.Exception {
		c.hasStack = len(f.Stack) > 0
	} else {
		c.clue = out.target.Clue(out.symptomOf(f))
	}
	return c
}

// symptomOf describes one of the run's failures to the generator.
func (out *outcome) symptomOf(f *results.Failure) ops.Symptom {
	logs := slices.Sorted(maps.Values(out.result.Failure.Logs))
	// A truncation is a wrong delivery, although the library reports it as an error.
	isFailedCall := func(other *results.Failure) bool { return other.Native != "" && other.Code != ops.Truncated }
	return ops.Symptom{
		Code:       f.Code,
		Op:         f.Op,
		Message:    f.Message,
		Output:     strings.Join(logs, "\n"),
		CallFailed: slices.ContainsFunc(out.result.Failures(), isFailedCall),
	}
}
