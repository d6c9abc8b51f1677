package check

import (
	"fmt"
	"slices"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/value"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

// walker follows one case through its steps, with what is known before a run.
type walker struct {
	loader   *scenario.Loader
	context  *eval.Context
	header   *eval.Scope
	setup    scenario.Setup
	found    scenario.Case
	warnings warnings

	steps int
	// including lists the files being included, outermost first; included, all that were.
	including, included []*scenario.Scenario
	// procLives holds what the handles of each process end with.
	procLives map[string]*value.Life
	// born gives the order in which lives began; oldestEnded is the first of them that a step has ended.
	born        map[*value.Life]int
	oldestEnded int
}

// frame is what a step inherits from the steps around it.
type frame struct {
	scope *eval.Scope
	mode  eval.Mode
	proc  string
	// doubtful says that a run may leave the step out.
	doubtful bool
	// around lists the repeats and includes whose `error` may catch the step's failure.
	around []*scenario.Call
}

func (f frame) allows(c *scenario.Call, code ops.Code) bool {
	return c.Allows(code) || slices.ContainsFunc(f.around, func(outer *scenario.Call) bool { return outer.Allows(code) })
}

func (c *Checker) walk(found scenario.Case, header *eval.Scope, context *eval.Context, mode eval.Mode) *walker {
	w := &walker{loader: c.loader, context: context, header: header, found: found, warnings: c.warnings, born: map[*value.Life]int{}}
	s := found.Scenario
	w.setup = c.loader.Setup(s, &eval.Reader{Context: context, Scope: header, Mode: mode})
	if w.setup.Skip.Applies == eval.True {
		mode = eval.Skimming
	}
	w.including = []*scenario.Scenario{s}
	w.sequence(s.Steps, frame{scope: header.Inner(), mode: mode, proc: scenario.MainProc})

	w.found.Needs |= w.setup.Requires
	w.found.MayNeed |= w.found.Needs
	w.found.Isolate = w.found.Isolate || w.setup.Isolate
	w.found.Alone = w.found.Alone || slices.Contains(s.Labels, "large")
	w.found.ReadsHost = header.Find("host").Used
	return w
}

func (w *walker) sequence(steps []*scenario.Step, f frame) {
	for _, s := range steps {
		if w.steps++; w.steps > MaxSteps {
			w.context.Faults.Abortf(s.Place(), "with its includes, the case has more than the limit of %d steps", MaxSteps)
		}
		if w.context.Faults.Full() {
			return
		}
		w.step(s, f)
	}
}

func (w *walker) step(s *scenario.Step, f frame) {
	r := &eval.Reader{Context: w.context, Scope: f.scope, Mode: f.mode}
	if s.Op == nil {
		// Whatever the step was meant to name, its uses are no further faults.
		f.scope.Open = f.scope.Open || s.Node.Kind == doc.Broken
		s.Name(r, eval.Binding{Value: value.Unknown{}})
		return
	}
	if s.IsBareAssert() {
		r.Condition(s.Args)
		return
	}
	truth := r.Condition(s.Node.Get("if"))
	w.warnOfCondition(r, s.Node.Get("if"), truth)
	if truth == eval.False {
		f.mode, r.Mode = eval.Skimming, eval.Skimming
	}
	f.doubtful = f.doubtful || truth == eval.Undecided

	call := s.Bind(r, w.setup.Procs, f.proc)
	if f.mode != eval.Skimming && !f.allows(call, ops.Stale) {
		w.checkLives(r, call)
	}
	if f.mode != eval.Skimming {
		w.warnOfStep(call)
	}
	var results []*value.Object
	if s.Op.Control == form.NotControl {
		results = w.op(r, call, f)
	} else {
		results = []*value.Object{w.control(r, call, f)}
	}
	w.name(r, call, results, truth)
}

// name checks `expect` and binds `as`. A nil result is one whose fields cannot be known.
func (w *walker) name(r *eval.Reader, call *scenario.Call, results []*value.Object, truth eval.Truth) {
	as, expect := call.Node.Get("as"), call.Node.Get("expect")
	if as == nil && expect == nil {
		return
	}
	bindings := make([]eval.Binding, len(results))
	for i, result := range results {
		b := &bindings[i]
		b.Value, b.Yields = value.Unknown{}, truth != eval.True
		if result == nil {
			continue
		}
		for _, field := range form.EveryResult.Fields {
			result.Fields[field.Name] = value.Unknown{}
		}
		if b.Value = result; !call.Allows(ops.OK) {
			b.Value = eval.Outline(form.EveryResult, nil, "", nil)
		}
		if truth == eval.False {
			b.Unusable = fmt.Sprintf("the step at line %d does not run in this case, as its `if` is false", call.Place().Line)
		}
	}
	if truth == eval.False {
		for _, name := range as.Each() {
			if r.CheckName(name) && r.Scope.Find(name.Text) == nil && len(bindings) > 0 {
				r.Scope.Set(name.Text, &bindings[0])
			}
		}
	} else {
		w.forgetRivals(r, as, bindings)
		call.Name(r, bindings...)
	}
	if len(results) > 0 && results[0] != nil {
		r.Expect(expect, call.Op.Named(), results[0], call.Op.Name)
	}
}

// forgetRivals makes a name unknown where either of two steps with an `if` may give it.
func (w *walker) forgetRivals(r *eval.Reader, as *doc.Node, bindings []eval.Binding) {
	for i, name := range as.Each() {
		if rival := r.Scope.Find(name.Text); rival != nil && rival.Unusable == "" && !rival.Joined && i < len(bindings) {
			bindings[i].Value = value.Unknown{}
		}
	}
}
