package plan

import (
	"reflect"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// meanings holds the ops of the language: those that work on names or hold steps, and so have no handler.
var meanings map[*grammar.Op]func(*Walker, *Instance) Outcome

// The blocks lead back to meanings, so a plain initializer would be a cycle.
func init() {
	meanings = map[*grammar.Op]func(*Walker, *Instance) Outcome{
		grammar.Assert:  (*Walker).assert,
		grammar.Block:   (*Walker).block,
		grammar.Include: (*Walker).include,
		grammar.Let:     (*Walker).let,
		grammar.Metric:  (*Walker).metric,
		grammar.Repeat:  (*Walker).repeat,
	}
}

// OfLanguage reports whether the walker carries the step out itself, and does not hand it to [Actor.Do].
func (in *Instance) OfLanguage() bool {
	return meanings[in.Op] != nil
}

// HoldsSteps reports whether the step is a block, a repeat or an include that could be followed.
func (in *Instance) HoldsSteps() bool {
	return in.Body != nil || in.Included != nil
}

// Conditions gives the conditions of an assert, and nil for any other step.
func (in *Instance) Conditions() []*yamltree.Node {
	if in.Op != grammar.Assert {
		return nil
	}
	return in.Step.Args.Each()
}

// outcome gives the outcome of an op of the language. result points to the op's result struct; only a run reads it.
func (in *Instance) outcome(result any, failed *Failure) Outcome {
	if failed != nil || !in.Wanted {
		return Outcome{Failed: failed}
	}
	var object *exprvalue.Object
	if in.running() {
		object = yamleval.Result(in.Op.Result, reflect.ValueOf(result).Elem(), nil)
	} else {
		object = yamleval.Outline(in.Op.Result, nil, "", nil)
	}
	return Outcome{Results: []*exprvalue.Object{object}}
}

func (w *Walker) assert(in *Instance) Outcome {
	w.ranStep = true
	written := in.Step.Args
	if written.Kind == yamltree.List && len(written.Items) == 0 {
		in.Reader.Errorf(written, "assert has nothing to test")
	}
	for _, condition := range in.Conditions() {
		if !in.running() {
			in.Reader.Condition(condition)
			continue
		}
		truth, explanation := in.Reader.Assertion(condition)
		if truth == yamleval.False {
			return Outcome{Failed: falseAssertion(in.Reader, condition, explanation)}
		}
		if truth == yamleval.Undecided {
			return in.outcome(&ops.None{}, w.scenarioError(&in.Frame))
		}
	}
	return in.outcome(&ops.None{}, nil)
}

// block goes through a block of steps. With `as`, the names of its steps become the fields of its result.
func (w *Walker) block(in *Instance) Outcome {
	f := in.bodyFrame()
	if in.Node.Get("as") == nil {
		failed := w.scoped(*f, func(f *Frame) *Failure { return w.sequenceInTime(in.Body, f) })
		return in.outcome(&ops.None{}, failed)
	}
	f.Scope = f.Scope.Shadowing()
	if failed := w.sequenceInTime(in.Body, f); failed != nil {
		return Outcome{Failed: failed}
	}
	return namesAsResult(f.Scope)
}

func (w *Walker) let(in *Instance) Outcome {
	written := in.Step.Args
	if written.Kind == yamltree.Broken {
		in.Scope.Open = true // The names that it was meant to define are unknown.
	}
	for i, name := range written.Keys {
		b := &yamleval.Binding{Value: in.Reader.Passed(written.Items[i]), Spelling: written.Items[i]}
		w.define(in.Step, &in.Frame, name, b, in.runs)
		if !in.running() {
			continue
		}
		if failed := w.holdValues(expr.Size(b.Value), &in.Frame); failed != nil {
			return Outcome{Failed: failed}
		}
	}
	return in.outcome(&ops.None{}, w.scenarioError(&in.Frame))
}
