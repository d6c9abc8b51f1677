package run

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/expr"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/value"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// maxNamed is the limit on the values in the named results of a case, which the runner's own process holds.
const maxNamed = 4 << 20

// execution is the state of one running case.
type execution struct {
	*Runner
	ctx    context.Context
	of     scenario.Case
	result *results.Case
	survey ops.Survey
	// met holds the needs that the machine is known to meet.
	met ops.Need

	context *eval.Context
	faults  source.Faults
	header  *eval.Scope
	setup   scenario.Setup
	// named is the size of the results that have names now.
	named int
	// lastData keeps a file from being read again in every round.
	lastData ops.InputFile
	evidence Evidence

	// mu guards what the calls of a coordinator share: the fields below, and the result's marks.
	mu    sync.Mutex
	seeds rand.PCG
	procs []*proc
	// sites holds each step that has gone to a worker; a site is an index from 1.
	sites  []*scenario.Step
	siteOf map[*scenario.Step]int
}

// frame is what a step inherits from the steps around it.
type frame struct {
	scope *eval.Scope
	proc  string
	// deadline is that of the repeats and includes around the step, if any has a timeout.
	deadline time.Time
	// prefix holds the names of the includes around the step, for metrics.
	prefix string
}

// outcome is how a step ended, before `error` and `expect` have their say.
type outcome struct {
	results []*value.Object
	elapsed time.Duration
	failed  *failure
}

func (x *execution) readData(from *source.File, _, path string) (data []byte, err error) {
	if name := from.Tree.Display(path); name != x.lastData.Name {
		if data, err = source.ReadData(from.Tree, path); err != nil {
			return nil, err
		}
		x.lastData = ops.InputFile{Name: name, Data: data}
		if x.evidence.Data == nil {
			x.evidence.Data = map[string]bool{}
		}
		x.evidence.Data[path] = true
	}
	return x.lastData.Data, nil
}

func (x *execution) sequence(steps []*scenario.Step, f frame) *failure {
	for _, s := range steps {
		if failed := x.step(s, f); failed != nil {
			if failed.op == "" {
				failed.op = s.Op.Name
			}
			return failed
		}
	}
	return nil
}

func (x *execution) step(s *scenario.Step, f frame) *failure {
	if err := x.ctx.Err(); err != nil {
		return x.trouble(s.Place(), err)
	}
	r := &eval.Reader{Context: x.context, Scope: f.scope}
	if s.IsBareAssert() && x.Trace == nil {
		return x.assert(r, s)
	}
	if r.Condition(s.Node.Get("if")) != eval.True {
		x.traceLine(s, "not run: its if is false")
		return x.mistake()
	}
	call := s.Bind(r, x.setup.Procs, f.proc)
	if failed := x.mistake(); failed != nil {
		return failed
	}

	start := time.Now()
	var out outcome
	if s.Op.Control == form.NotControl {
		out = x.op(r, call, f)
	} else {
		out = x.control(r, call, f)
	}
	if out.elapsed == 0 {
		out.elapsed = time.Since(start)
	}
	if x.Trace != nil {
		x.trace(call, out)
	}
	failed := cmp.Or(x.mistake(), x.conclude(r, call, out, f))
	if failed != nil && failed.op == "" {
		failed.op, failed.label = s.Op.Name, call.Label
		if failed.place.File == nil {
			failed.place = s.PlaceOf(failed.Argument)
		}
	}
	return failed
}

// conclude holds a step's outcome against its `error` and `expect`, and names its result.
func (x *execution) conclude(r *eval.Reader, call *scenario.Call, out outcome, f frame) *failure {
	code := ops.OK
	switch failed := out.failed; {
	case failed == nil && !call.Allows(ops.OK):
		return &failure{Error: *ops.Errorf(ops.Mismatch, "it succeeded, but %s was expected", codeList(call.Codes)), proc: call.Proc}
	case failed != nil && (failed.Mistake || !call.Allows(failed.Code)):
		if call.Codes != nil && !failed.Mistake && !failed.Lacking {
			failed.Message += fmt.Sprintf("\n%s was expected, not %s", codeList(call.Codes), failed.Code)
		}
		return failed
	case failed != nil:
		code, out.results = failed.Code, []*value.Object{{Fields: map[string]any{}}}
	}
	as, expect := call.Node.Get("as"), call.Node.Get("expect")
	if as == nil && expect == nil {
		return nil
	}

	bindings := make([]eval.Binding, len(out.results))
	for i, result := range out.results {
		result.Fields["error"], result.Fields["elapsed_us"] = string(code), float64(out.elapsed)/float64(time.Microsecond)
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
	var misses []eval.Miss
	for _, result := range out.results {
		misses = append(misses, r.Expect(expect, call.Op.Named(), result, call.Op.Name)...)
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

// limit is the time for a step that gives none of its own.
func (x *execution) limit() time.Duration { return cmp.Or(x.setup.Timeout, x.Timeout) }

// within gives the deadline of a step that may take so long, or any time for 0, inside the frame.
func (f frame) within(limit time.Duration) time.Time {
	if own := time.Now().Add(limit); limit > 0 && (f.deadline.IsZero() || own.Before(f.deadline)) {
		return own
	}
	return f.deadline
}
