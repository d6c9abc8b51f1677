package run

import (
	"cmp"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/engine/internal/source"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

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
	return form.Alternatives(words)
}
