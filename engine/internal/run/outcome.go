package run

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// stamp gives results the fields that all have.
func stamp(out plan.Outcome, code ops.Code) {
	for _, result := range out.Results {
		result.Fields["error"], result.Fields["elapsed_us"] = string(code), float64(out.Elapsed)/float64(time.Microsecond)
	}
}

// Conclude implements [plan.Actor].
func (l *lane) Conclude(in *plan.Instance, out plan.Outcome) ([]any, *plan.Failure) {
	if l.Trace != nil {
		l.trace(in, out)
	}
	if failed := plan.Mistake(&l.diagnostics); failed != nil {
		return nil, failed
	}
	expect, own := in.Node.Get("expect"), out.Failed
	var expected ops.Code
	if in.Codes != nil {
		in.Reader.Key(grammar.EveryResult, expect, "error", &expected)
	}
	if own == nil && !in.Allows(ops.OK) && in.Allows(ops.Mismatch) {
		// Its `expect` may still fail as the step should, but not by asking for that very failure.
		if stamp(out, ops.OK); in.Allows(expected) {
			stamp(out, expected)
		}
		out.Failed = l.expect(in, out.Results)
	}
	code, unexpected := ops.OK, unexpectedOthers(in, own)
	switch failed := out.Failed; {
	case failed == nil && !in.Allows(ops.OK):
		verdict := fmt.Sprintf(" succeeded, but %s was expected", codeList(in.Codes))
		return nil, plan.Failed(&ops.Error{Code: ops.Mismatch, Message: "it" + verdict, Title: in.Op.Name + verdict}, in.Proc)
	case failed != nil && (failed.Mistake || !in.Allows(failed.Code)):
		if in.Codes != nil && !failed.Mistake && !failed.Lacking {
			failed.Message += fmt.Sprintf("\n%s was expected, not %s", codeList(in.Codes), failed.Code)
		}
		return nil, failed
	case unexpected != nil:
		allowed := codeList(in.Codes)
		if in.Allows(unexpected.Code) {
			allowed = "the first " + string(unexpected.Code)
		}
		unexpected.Message += fmt.Sprintf("\nthe step at line %d expects only %s", in.Place().Line, allowed)
		return nil, unexpected
	case own != nil && expected != "" && expected != own.Code:
		verdict := fmt.Sprintf("error is %s, expected %s", own.Code, expected)
		return nil, &plan.Failure{Error: ops.Error{Code: ops.Mismatch, Message: verdict + ": " + own.Message, Title: verdict}, Place: expect.Key("error").Place, Proc: in.Proc}
	case own != nil && !in.Allows(ops.OK) && !in.Node.Get("error").HoldsExpression() && in.ExpectsFields():
		// The check let this through, since a failed `expect` could have been the mismatch that the step asks for.
		mistake := ops.Mistakef("", "it failed with %s, so expect saw no result: it can check only error", own.Code)
		return nil, &plan.Failure{Error: *mistake, Place: in.Node.Key("expect").Place}
	case failed != nil:
		code, out.Results = failed.Code, []*exprvalue.Object{{Fields: map[string]any{}}}
	}
	if !in.Wanted {
		return nil, nil
	}
	stamp(out, code)
	named := make([]any, len(out.Results))
	for i, result := range out.Results {
		named[i] = result
	}
	if code != ops.OK {
		return named, nil
	}
	in.CheckNameCount(len(named))
	if in.Op.Bench && out.Suspended {
		l.Warn(in.Place(), "the run was suspended during this bench, so its figures are not reported")
	} else if in.Op.Bench && in.Node.Get("as") != nil {
		l.measure(in, out.Results[0])
	}
	return named, l.expect(in, out.Results)
}

// unexpectedOthers gives the further failures within a step that its `error` does not name, or nil.
func unexpectedOthers(in *plan.Instance, failed *plan.Failure) *plan.Failure {
	if failed == nil {
		return nil
	}
	all := failed.All()
	// A code stands for the first failure that has it, and for the repetitions of that failure.
	named := func(f *plan.Failure) bool {
		first := slices.IndexFunc(all, func(other *plan.Failure) bool { return other.Code == f.Code })
		return !f.Mistake && in.Allows(f.Code) && all[first].Title == f.Title
	}
	return plan.FirstOf(slices.DeleteFunc(slices.Clone(failed.Others), named))
}

// expect checks the results of a step that succeeded.
func (x *execution) expect(in *plan.Instance, results []*exprvalue.Object) *plan.Failure {
	var unmet []yamleval.Unmet
	for _, result := range results {
		unmet = append(unmet, in.Reader.Expect(in.Node.Get("expect"), in.Op.Named(), result, in.Op.Name)...)
	}
	if failed := plan.Mistake(&x.diagnostics); failed != nil || unmet == nil {
		return failed
	}
	failed := &plan.Failure{Place: unmet[0].Place, Proc: in.Proc}
	lines := make([]string, len(unmet))
	for i, field := range unmet {
		lines[i], failed.Seen = field.Message, append(failed.Seen, field.Actual)
	}
	failed.Error = ops.Error{Code: ops.Mismatch, Message: strings.Join(slices.Compact(lines), "; "), Title: in.Op.Name + " gives an unexpected " + unmet[0].Field}
	return failed
}

func (x *execution) measure(in *plan.Instance, result *exprvalue.Object) {
	at := *record(&plan.Failure{Place: in.Place(), Op: in.Op.Name, Label: in.Label, Proc: in.Proc})
	name, figures := x.figuresName(in, at), map[string]float64{}
	for field, figure := range in.Figures {
		figures[field] = figure.Value
		x.result.NoteBetter(name, field, figure.Better)
	}
	for _, field := range in.Op.Result.Fields {
		// A figure that is not finite has no place in JSON, and no meaning.
		if figure, ok := result.Fields[field.Name].(float64); ok && !math.IsNaN(figure) && !math.IsInf(figure, 0) {
			figures[field.Name] = figure
		}
	}
	if x.result.Metrics == nil {
		x.result.Metrics, x.result.MetricPlaces = map[string]map[string]float64{}, map[string]results.Failure{}
	}
	x.result.Metrics[name], x.result.MetricPlaces[name] = figures, at
}

// figuresName gives the name under which reports list a step's figures. A name that is taken gets #2, #3 and so on,
// except that a later round of a repeat replaces the figures of the round before.
func (x *execution) figuresName(in *plan.Instance, at results.Failure) string {
	name := in.FullName()
	for number := 2; ; number++ {
		was, taken := x.result.MetricPlaces[name]
		sameStep := was.File == at.File && was.Line == at.Line && was.Column == at.Column
		if !taken || sameStep && in.Repeats() {
			return name
		}
		name = fmt.Sprintf("%s#%d", in.FullName(), number)
	}
}
