package hunt

import (
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// judge gives a run its verdict. A failure that is refused or known excuses no other of its case.
func (out *outcome) judge() {
	switch out.result.Status {
	case results.Unfinished:
		return
	case results.Skip:
		out.verdict, out.remark = refused, out.result.Reason
		return
	case results.Fail:
	default:
		out.verdict = passed
		return
	}

	bugs := slices.DeleteFunc(out.result.Failures(), func(f *results.Failure) bool {
		return f.Mistake || f.Excused || out.target.Refused(out.symptomOf(f), out.variables)
	})
	mistake := slices.IndexFunc(out.result.Failures(), func(f *results.Failure) bool { return f.Mistake })
	switch {
	case len(bugs) > 0:
		unknown := slices.IndexFunc(bugs, func(f *results.Failure) bool { return !out.lists(f) })
		out.putFirst(bugs[max(unknown, 0)])
		out.verdict = failed
	case mistake >= 0:
		out.remark = out.result.Failures()[mistake].Message
	default:
		out.verdict, out.remark = refused, out.result.Failure.Message
	}
}

// putFirst makes a failure the one that the hunt follows up.
func (out *outcome) putFirst(f *results.Failure) {
	result := &out.result
	logs := result.Failure.Logs
	result.Failure.Logs = nil
	result.OtherFailures = slices.DeleteFunc(result.Failures(), func(other *results.Failure) bool { return other == f })
	result.Failure, f.Logs = f, logs
}

// listed reports whether the run has failed, and only in ways that --known lists.
func (out *outcome) listed() bool { return out.verdict == failed && out.lists(out.result.Failure) }

// lists reports whether --known has an entry for one of the run's failures.
func (out *outcome) lists(f *results.Failure) bool {
	c := out.causeOf(f)
	entries := slices.Concat(out.target.listed, out.target.listedFor[out.own])
	return slices.ContainsFunc(entries, func(entry cause) bool { return entry.lists(c) })
}

func (out *outcome) cause() cause { return out.causeOf(out.result.Failure) }

func (out *outcome) causeOf(f *results.Failure) cause {
	c := cause{symptom: f.Title, traits: traitsOf(out.target, out.variables), own: out.own != nil}
	if f.Code != ops.Crash {
		c.clue = out.target.Clue(out.symptomOf(f))
	}
	return c
}

func (out *outcome) symptomOf(f *results.Failure) ops.Symptom {
	output := strings.Join(slices.Sorted(maps.Values(out.result.Failure.Logs)), "\n")
	callFailed := slices.ContainsFunc(out.result.Failures(), func(other *results.Failure) bool {
		return other.Native != "" && other.Code != ops.Truncated
	})
	return ops.Symptom{Code: f.Code, Op: f.Op, Message: f.Message, Output: output, CallFailed: callFailed}
}
