package run

import (
	"cmp"
	"fmt"
	"slices"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// hasXFail reports whether the scenario's xfail applies to this case.
func (c *runningCase) hasXFail() bool {
	return c.walker.Setup.XFail.Applies == yamleval.True
}

// excusable reports whether xfail or --known may yet excuse the case. Its other failures then decide the verdict.
func (c *runningCase) excusable() bool {
	return c.MayExcuse || c.hasXFail()
}

// judge gives the case its status.
func (c *runningCase) judge(failed *plan.Failure) {
	result := c.result
	xfail := c.walker.Setup.XFail
	switch {
	case failed == nil && c.hasXFail():
		result.Status = results.XPass
		result.Reason = xfail.Reason
	case failed == nil:
		result.Status = results.Pass
	case failed.Lacking:
		result.Status = results.Skip
		result.Reason = failed.Message
	default:
		result.Status = results.Fail
		result.Failure = recordOf(failed)
		for _, other := range failed.Others {
			result.OtherFailures = append(result.OtherFailures, recordOf(other))
		}
		if c.hasXFail() {
			applyXFail(result, xfail.Codes, xfail.Reason)
		}
	}
}

// applyXFail excuses the failures that an xfail names, and the case if that leaves none.
// An xfail without codes stands for the code of the first failure.
func applyXFail(result *results.Case, codes []ops.Code, reason string) {
	if codes == nil {
		codes = []ops.Code{result.Failure.Code}
	}
	for _, f := range result.Failures() {
		switch {
		case f.Mistake:
			// An error in the scenario is never excused.
		case !slices.Contains(codes, f.Code):
			f.Message += fmt.Sprintf("\nxfail excuses only %s", codeList(codes))
		case !result.CodeStandsFor(f):
			f.Message += fmt.Sprintf("\nxfail excuses only the first %s: --known can name this title too", f.Code)
		default:
			f.Excused = true
		}
	}
	if result.Unexcused() == nil {
		result.Status = results.XFail
		result.Reason = reason
	}
}

// recordOf gives a failure in the form that the results keep.
func recordOf(f *plan.Failure) *results.Failure {
	record := &results.Failure{
		File:    f.Place.File.Name,
		Line:    int(f.Place.Line),
		Column:  int(f.Place.Column),
		Source:  linesAround(f.Place),
		Code:    f.Code,
		Message: f.Message,
		Rows:    f.Rows,
		RowMap:  f.RowMap,
		Native:  f.Native,
		Mistake: f.Mistake,
		Op:      f.Op,
		Step:    f.Label,
		Proc:    f.Proc,
		Context: f.Context,
		Phase:   string(f.Phase),
	}
	if f.Code != "" {
		record.Title = string(f.Code) + ": " + cmp.Or(f.Title, f.Op, "the case cannot start")
	}
	if f.Stack != nil {
		record.Stack = f.Stack.Frames
	}
	if f.Op != "" && !f.Worded {
		record.Message = f.Op + ": " + f.Message
	}
	return record
}

// linesAround quotes the scenario around a place, with its credentials masked.
func linesAround(at source.Place) []results.SourceLine {
	const (
		linesOnEachSide = 2
		longestLine     = 400
	)
	first := max(int(at.Line)-linesOnEachSide, 1)
	last := min(int(at.Line)+linesOnEachSide, len(at.File.Lines()))
	var lines []results.SourceLine
	for number := first; number <= last; number++ {
		text := describe.Clip(secret.Hide(at.File.Line(number)), longestLine)
		lines = append(lines, results.SourceLine{Number: number, Text: text})
	}
	return lines
}

// runnerError is an error of the runner or the machine, which no scenario can expect.
func runnerError(err error) *ops.Error {
	return &ops.Error{Code: ops.Crash, Message: err.Error(), Mistake: true}
}

// runnerFailure is a [runnerError] at a place.
func runnerFailure(at source.Place, err error) *plan.Failure {
	return &plan.Failure{Error: *runnerError(err), Place: at}
}

// codeList gives codes as in "busy or stale".
func codeList(codes []ops.Code) string {
	words := make([]string, len(codes))
	for i, code := range codes {
		words[i] = string(code)
	}
	return grammar.Alternatives(words)
}
