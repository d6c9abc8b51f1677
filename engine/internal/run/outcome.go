package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/run/timeline"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Conclude implements [plan.Actor].
func (l *lane) Conclude(in *plan.Instance, out plan.Outcome) ([]any, *plan.Failure) {
	l.withholdData(out.Failed)
	if l.Verbose != nil {
		l.showStep(in, out)
	}
	named, failed := l.judgeStep(in, out)

	// A step that fails after its lane was cancelled counts as halted, unless the failure is corruption.
	halted := failed != nil && l.ctx.Err() != nil && out.Failed != nil && !corrupts(failed)
	l.timeline.Step(in, &out, timeline.Verdict{Failure: failed, Halted: halted}, l.path)
	if failed == nil && out.Failed != nil {
		l.dropExpectedDumps(out.Failed)
	}
	return named, failed
}

// judgeStep applies `error` and `expect` to a step's outcome, and gives the values of the names in its `as`.
func (l *lane) judgeStep(in *plan.Instance, out plan.Outcome) ([]any, *plan.Failure) {
	if failed := plan.Mistake(&l.diagnostics); failed != nil {
		return nil, failed
	}
	code, failed := l.applyError(in, out)
	if failed != nil || !in.Wanted {
		return nil, failed
	}

	// A step that has failed as expected has one result, with only the fields that all results have.
	if code != ops.OK {
		out.Results = []*exprvalue.Object{{Fields: map[string]any{}}}
	}
	setCommonFields(out, code)
	named := make([]any, len(out.Results))
	for i, result := range out.Results {
		named[i] = result
	}
	if code != ops.OK {
		return named, nil
	}

	in.CheckNameCount(len(named))
	if in.Op.Bench {
		l.reportFigures(in, out)
	}
	return named, l.applyExpect(in, out.Results)
}

// setCommonFields gives a step's results the fields that all results have.
func setCommonFields(out plan.Outcome, code ops.Code) {
	for _, result := range out.Results {
		result.Fields["error"] = string(code)
		result.Fields["elapsed_us"] = float64(out.Elapsed) / float64(time.Microsecond)
	}
}

// applyError holds a step's outcome against its `error`. It gives the code
// with which the step has ended as expected, or else the failure of the case.
func (c *runningCase) applyError(in *plan.Instance, out plan.Outcome) (ops.Code, *plan.Failure) {
	expected := expectedCode(in)
	if out.Failed != nil {
		return out.Failed.Code, judgeFailure(in, out.Failed, expected)
	}
	if in.Allows(ops.OK) {
		return ops.OK, nil
	}

	// The op has succeeded, but must not. The step's `expect` may still give the mismatch that `error` asks for.
	if in.Allows(ops.Mismatch) {
		// An `expect` of that very code would fail for no reason of the op's, so it is made to hold.
		code := ops.OK
		if in.Allows(expected) {
			code = expected
		}
		setCommonFields(out, code)
		if unmet := c.applyExpect(in, out.Results); unmet != nil {
			return unmet.Code, refuseCode(in, unmet)
		}
	}
	verdict := fmt.Sprintf(" succeeded, but %s was expected", codeList(in.Codes))
	succeeded := &ops.Error{Code: ops.Mismatch, Message: "it" + verdict, Title: in.Op.Name + verdict}
	return ops.OK, plan.Failed(succeeded, in.Proc)
}

// expectedCode gives the code under the `expect` of a step that has an `error`, or "".
func expectedCode(in *plan.Instance) ops.Code {
	if in.Codes == nil {
		return ""
	}
	var code ops.Code
	in.Reader.Key(grammar.EveryResult, in.Node.Get("expect"), "error", &code)
	return code
}

// judgeFailure gives nil if a step has failed just as it says, and else the failure of the case.
// expected is the step's [expectedCode].
func judgeFailure(in *plan.Instance, failed *plan.Failure, expected ops.Code) *plan.Failure {
	if refused := refuseCode(in, failed); refused != nil {
		return refused
	}
	if other := unexpectedOthers(in, failed); other != nil {
		return other
	}
	if expected != "" && expected != failed.Code {
		verdict := fmt.Sprintf("error is %s, expected %s", failed.Code, expected)
		return &plan.Failure{
			Error: ops.Error{Code: ops.Mismatch, Message: verdict + ": " + failed.Message, Title: verdict},
			Place: in.Node.Get("expect").Key("error").Place,
			Proc:  in.Proc,
		}
	}

	// The check lets such an `expect` through, since it could have been the mismatch that the step asks for.
	alwaysFails := !in.Allows(ops.OK) && !in.Node.Get("error").HoldsExpression()
	if alwaysFails && in.ExpectsFields() {
		mistake := ops.Mistakef("", "it failed with %s, so expect saw no result: it can check only error", failed.Code)
		return &plan.Failure{Error: *mistake, Place: in.Node.Key("expect").Place}
	}
	return nil
}

// refuseCode gives nil if the step's `error` allows a failure, and else that failure.
func refuseCode(in *plan.Instance, failed *plan.Failure) *plan.Failure {
	if failed.Mistake || failed.Background {
		return failed
	}
	if in.Allows(failed.Code) {
		return nil
	}
	if in.Codes != nil && !failed.Lacking {
		failed.Message += fmt.Sprintf("\n%s was expected, not %s", codeList(in.Codes), failed.Code)
	}
	return failed
}

// unexpectedOthers gives the further failures within a step that its `error` does not cover, or nil.
// As in an xfail, a code stands for the first failure that has it, and for failures with the same title.
func unexpectedOthers(in *plan.Instance, failed *plan.Failure) *plan.Failure {
	firstTitles := map[ops.Code]string{failed.Code: failed.Title}
	var uncovered []*plan.Failure
	for _, other := range failed.Others {
		if _, seen := firstTitles[other.Code]; !seen {
			firstTitles[other.Code] = other.Title
		}
		if other.Mistake || !in.Allows(other.Code) || other.Title != firstTitles[other.Code] {
			uncovered = append(uncovered, other)
		}
	}
	if uncovered == nil {
		return nil
	}

	first := plan.FirstOf(uncovered)
	allowed := codeList(in.Codes)
	if in.Allows(first.Code) && !first.Mistake {
		allowed = "the first " + string(first.Code)
	}
	first.Message += fmt.Sprintf("\nthe step at line %d expects only %s", in.Place().Line, allowed)
	return first
}

// applyExpect holds the results of a step that succeeded against its `expect`.
func (c *runningCase) applyExpect(in *plan.Instance, results []*exprvalue.Object) *plan.Failure {
	var unmet []yamleval.Unmet
	for _, result := range results {
		unmet = append(unmet, in.Reader.Expect(in.Node.Get("expect"), in.Op.Named(), result, in.Op.Name)...)
	}
	if mistake := plan.Mistake(&c.diagnostics); mistake != nil {
		return mistake
	}
	if unmet == nil {
		return nil
	}

	failed := &plan.Failure{Place: unmet[0].Place, Proc: in.Proc}
	var messages []string
	for _, field := range unmet {
		messages = append(messages, field.Message)
		failed.Seen = append(failed.Seen, field.Actual)
	}
	failed.Error = ops.Error{
		Code:    ops.Mismatch,
		Message: strings.Join(slices.Compact(messages), "; "),
		Title:   in.Op.Name + " gives an unexpected " + unmet[0].Field,
	}
	return failed
}
