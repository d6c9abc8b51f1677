package run

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/expr"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/value"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// maxNamed is the limit on the values in the named results of a case, which the runner's own process holds.
const maxNamed = 4 << 20

// outcome is how a step ended, before `error` and `expect` have their say.
type outcome struct {
	results []*value.Object
	elapsed time.Duration
	failed  *failure
}

// stamp gives the results the fields that all have.
func (o outcome) stamp(code ops.Code) {
	for _, result := range o.results {
		result.Fields["error"], result.Fields["elapsed_us"] = string(code), float64(o.elapsed)/float64(time.Microsecond)
	}
}

// conclude holds a step's outcome against its `error` and `expect`, and names its result.
func (x *execution) conclude(r *eval.Reader, call *scenario.Call, out outcome, f frame) *failure {
	expect, own := call.Node.Get("expect"), out.failed
	var expected ops.Code
	if call.Codes != nil {
		r.Key(form.EveryResult, expect, "error", &expected)
	}
	if own == nil && !call.Allows(ops.OK) && call.Allows(ops.Mismatch) {
		// Its `expect` may still fail as the step should, but not by asking for that very failure.
		if out.stamp(ops.OK); call.Allows(expected) {
			out.stamp(expected)
		}
		out.failed = x.expect(r, call, out.results)
	}
	code := ops.OK
	switch failed := out.failed; {
	case failed == nil && !call.Allows(ops.OK):
		return &failure{Error: *ops.Errorf(ops.Mismatch, "it succeeded, but %s was expected", codeList(call.Codes)), proc: call.Proc}
	case failed != nil && (failed.Mistake || !call.Allows(failed.Code)):
		if call.Codes != nil && !failed.Mistake && !failed.Lacking {
			failed.Message += fmt.Sprintf("\n%s was expected, not %s", codeList(call.Codes), failed.Code)
		}
		return failed
	case own != nil && expected != "" && expected != own.Code:
		return &failure{Error: *ops.Errorf(ops.Mismatch, "error is %s, expected %s: %s", own.Code, expected, own.Message), place: expect.Key("error").Place, proc: call.Proc}
	case failed != nil:
		code, out.results = failed.Code, []*value.Object{{Fields: map[string]any{}}}
	}
	as := call.Node.Get("as")
	if as == nil && expect == nil {
		return nil
	}

	out.stamp(code)
	bindings := make([]eval.Binding, len(out.results))
	for i, result := range out.results {
		if bindings[i].Value = result; as != nil {
			for _, field := range result.Fields {
				x.named += expr.Size(field)
			}
		}
	}
	if x.named > maxNamed {
		return &failure{Error: *ops.Mistakef("", "the case's named results have more than the limit of %d values (those of a repeat end with each round)", maxNamed)}
	}
	if code == ops.OK {
		call.CheckNameCount(r, len(bindings))
	}
	call.Name(r, bindings...)
	if code != ops.OK {
		return x.mistake()
	}
	if call.Op.Bench && as != nil {
		x.measure(f.prefix+as.Each()[0].Text, call, out.results[0])
	}
	return x.expect(r, call, out.results)
}

// expect holds the results of a step that succeeded against its `expect`.
func (x *execution) expect(r *eval.Reader, call *scenario.Call, results []*value.Object) *failure {
	var misses []eval.Miss
	for _, result := range results {
		misses = append(misses, r.Expect(call.Node.Get("expect"), call.Op.Named(), result, call.Op.Name)...)
	}
	if failed := x.mistake(); failed != nil || misses == nil {
		return failed
	}
	lines := make([]string, len(misses))
	for i, miss := range misses {
		lines[i] = miss.Message
	}
	return &failure{Error: *ops.Errorf(ops.Mismatch, "%s", strings.Join(slices.Compact(lines), "; ")), place: misses[0].Place, proc: call.Proc}
}

func (x *execution) measure(name string, call *scenario.Call, result *value.Object) {
	figures := map[string]float64{}
	for _, field := range call.Op.Result.Fields {
		// A figure that is not finite has no place in JSON, and no meaning.
		if figure, ok := result.Fields[field.Name].(float64); ok && !math.IsNaN(figure) && !math.IsInf(figure, 0) {
			figures[field.Name] = figure
		}
	}
	if x.result.Metrics == nil {
		x.result.Metrics, x.result.MetricPlaces = map[string]map[string]float64{}, map[string]results.Failure{}
	}
	here := failure{place: call.Place(), op: call.Op.Name, label: call.Label, proc: call.Proc}
	x.result.Metrics[name], x.result.MetricPlaces[name] = figures, *here.record()
}
