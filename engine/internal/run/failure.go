package run

import (
	"strings"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/source"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// failure is what ends a case early. One that is Lacking skips it.
type failure struct {
	ops.Error
	place source.Place
	// op is empty until the step that failed has added its op, label and process.
	op, label, proc string
	// worded says that the message names its op already, where that helps.
	worded  bool
	context []string
}

func (f *failure) record() *results.Failure {
	record := &results.Failure{
		File: f.place.File.Name, Line: int(f.place.Line), Column: int(f.place.Column),
		Code: f.Code, Message: f.Message, Native: f.Native, Mistake: f.Mistake,
		Op: f.op, Step: f.label, Proc: f.proc, Context: f.context,
	}
	if f.op != "" && !f.worded {
		record.Message = f.op + ": " + f.Message
	}
	const around, longestLine = 2, 400
	for number := max(record.Line-around, 1); number <= min(record.Line+around, len(f.place.File.Lines())); number++ {
		text := f.place.File.Line(number)
		if len(text) > longestLine {
			text = strings.ToValidUTF8(text[:longestLine], "") + "…"
		}
		record.Source = append(record.Source, results.SourceLine{Number: number, Text: text})
	}
	return record
}

// mistake gives the first fault that a reader of the case has reported, or nil.
func (x *execution) mistake() *failure {
	if x.faults.Added() == 0 {
		return nil
	}
	fault := x.faults.List()[0]
	return &failure{Error: *ops.Mistakef("", "%s", fault.Message), place: fault.Place, worded: true}
}

// trouble is a failure of the runner or the machine, which no scenario can expect.
func (x *execution) trouble(at source.Place, err error) *failure {
	return &failure{Error: ops.Error{Code: ops.Crash, Message: err.Error(), Mistake: true}, place: at}
}

func codeList(codes []ops.Code) string {
	words := make([]string, len(codes))
	for i, code := range codes {
		words[i] = string(code)
	}
	return form.Alternatives(words)
}
