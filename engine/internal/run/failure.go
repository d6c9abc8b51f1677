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

// judge gives the case its status.
func (x *execution) judge(failed *plan.Failure) {
	result, xfail := x.result, x.walker.Setup.XFail
	expected := xfail.Applies == yamleval.True
	switch {
	case failed == nil && expected:
		result.Status, result.Reason = results.XPass, xfail.Reason
	case failed == nil:
		result.Status = results.Pass
	case failed.Lacking:
		result.Status, result.Reason = results.Skip, failed.Message
	default:
		result.Status, result.Failure = results.Fail, record(failed)
		for _, other := range failed.Others {
			result.OtherFailures = append(result.OtherFailures, record(other))
		}
		if expected {
			excuse(result, xfail.Codes, xfail.Reason)
		}
	}
}

// excuse applies an xfail to a failed case. Without codes, it stands for that of the first failure.
func excuse(result *results.Case, codes []ops.Code, reason string) {
	if codes == nil {
		codes = []ops.Code{result.Failure.Code}
	}
	for _, f := range result.Failures() {
		switch {
		case f.Mistake:
		case !slices.Contains(codes, f.Code):
			f.Message += fmt.Sprintf("\nxfail excuses only %s", codeList(codes))
		case !result.CodeStandsFor(f):
			f.Message += fmt.Sprintf("\nxfail excuses only the first %s: --known can name this title too", f.Code)
		default:
			f.Excused = true
		}
	}
	if result.Unexcused() == nil {
		result.Status, result.Reason = results.XFail, reason
	}
}

func record(f *plan.Failure) *results.Failure {
	record := &results.Failure{
		File: f.Place.File.Name, Line: int(f.Place.Line), Column: int(f.Place.Column),
		Code: f.Code, Message: f.Message, Native: f.Native, Mistake: f.Mistake,
		Op: f.Op, Step: f.Label, Proc: f.Proc, Context: f.Context, Phase: string(f.Phase),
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
	const around, longestLine = 2, 400
	for number := max(record.Line-around, 1); number <= min(record.Line+around, len(f.Place.File.Lines())); number++ {
		text := describe.Clip(secret.Hide(f.Place.File.Line(number)), longestLine)
		record.Source = append(record.Source, results.SourceLine{Number: number, Text: text})
	}
	return record
}

// broken is a failure of the runner or the machine, which no scenario can expect.
func broken(at source.Place, err error) *plan.Failure {
	return &plan.Failure{Error: ops.Error{Code: ops.Crash, Message: err.Error(), Mistake: true}, Place: at}
}

func codeList(codes []ops.Code) string {
	words := make([]string, len(codes))
	for i, code := range codes {
		words[i] = string(code)
	}
	return grammar.Alternatives(words)
}
