package plan

import (
	"cmp"
	"reflect"
	"slices"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// language holds the meaning of the ops that work on names or hold steps.
var language map[*grammar.Op]func(*Walker, *Instance) Outcome

func init() {
	language = map[*grammar.Op]func(*Walker, *Instance) Outcome{
		grammar.Assert: func(w *Walker, in *Instance) Outcome {
			return in.gives(&ops.None{}, w.assert(in.Reader, in.Step, &in.Frame))
		},
		grammar.Repeat: (*Walker).rounds, grammar.Include: (*Walker).include, grammar.Block: (*Walker).block, grammar.Let: (*Walker).let,
		grammar.Metric: (*Walker).metric,
	}
}

// gives makes an outcome of a pointer to the op's result struct.
func (in *Instance) gives(result any, failed *Failure) Outcome {
	switch {
	case failed != nil || !in.Wanted:
		return Outcome{Failed: failed}
	case in.running():
		return Outcome{Results: []*exprvalue.Object{yamleval.Result(in.Op.Result, reflect.ValueOf(result).Elem(), nil)}}
	default:
		return Outcome{Results: []*exprvalue.Object{yamleval.Outline(in.Op.Result, nil, "", nil)}}
	}
}

// inner gives the frame of a block's steps, but for their scope.
func (in *Instance) inner() *Frame {
	f := in.Frame
	f.Block, f.Doubtful = in, f.Doubtful || in.Codes != nil || in.CodesUnknown
	if f.running() {
		f.Deadline = f.Within(in.Timeout)
	}
	if in.Node.Get("as") != nil && in.Op != grammar.Repeat {
		f.prefix, f.items = in.FullName()+".", ""
	}
	return &f
}

// MaxNamed is the limit on the values in the named results of a case, which the runner's own process holds.
const MaxNamed = 4 << 20

func (w *Walker) hold(results []*exprvalue.Object, f *Frame) *Failure {
	for _, result := range results {
		for _, field := range result.Fields {
			size := expr.Size(field)
			w.named, *f.named = w.named+size, *f.named+size
		}
	}
	if w.named > MaxNamed {
		return Failed(ops.Mistakef("", "the case's named results have more than the limit of %d values (those of a repeat end with each round)", MaxNamed), "")
	}
	return nil
}

// scoped calls body with a frame whose names end when it returns.
func (w *Walker) scoped(f Frame, body func(*Frame) *Failure) *Failure {
	f.Scope, f.named = f.Scope.Inner(), new(int)
	defer func() { w.named -= *f.named }()
	failed := body(&f)
	return cmp.Or(failed, w.endNames(&f, RoundEnd))
}

func (w *Walker) assert(r *yamleval.Reader, s *scenario.Step, f *Frame) *Failure {
	w.ranStep = true
	if s.Args.Kind == yamltree.List && len(s.Args.Items) == 0 {
		r.Errorf(s.Args, "assert has nothing to test")
	}
	for _, condition := range s.Args.Each() {
		if !f.running() {
			r.Condition(condition)
		} else if truth, explanation := r.Assertion(condition); truth == yamleval.False {
			return untrue(r, condition, explanation)
		} else if truth == yamleval.Undecided {
			return w.scenarioError(f)
		}
	}
	return nil
}

func (w *Walker) block(in *Instance) Outcome {
	f := in.inner()
	body := func(f *Frame) *Failure { return cmp.Or(w.sequence(in.Body, f), f.Overdue()) }
	if in.Node.Get("as") == nil {
		return in.gives(&ops.None{}, w.scoped(*f, body))
	}
	f.Scope = f.Scope.Shadowing()
	if failed := body(f); failed != nil {
		return Outcome{Failed: failed}
	}
	return names(f.Scope)
}

// names gives the names of some scopes as one result.
func names(scopes ...*yamleval.Scope) Outcome {
	result := &exprvalue.Object{Fields: map[string]any{}}
	for _, scope := range scopes {
		if scope.Open {
			return Outcome{}
		}
		for name, b := range scope.Own() {
			if result.Define(name, b.Value, b.Steps); b.Unusable != "" {
				delete(result.Fields, name)
			}
		}
	}
	return Outcome{Results: []*exprvalue.Object{result}}
}

func (w *Walker) let(in *Instance) Outcome {
	written := in.Step.Args
	in.Scope.Open = in.Scope.Open || written.Kind == yamltree.Broken
	for i, name := range written.Keys {
		b := &yamleval.Binding{Value: in.Reader.Passed(written.Items[i]), Spelling: written.Items[i]}
		if w.define(in.Step, &in.Frame, name, b, in.truth); in.running() {
			if failed := w.hold([]*exprvalue.Object{{Fields: map[string]any{"": b.Value}}}, &in.Frame); failed != nil {
				return Outcome{Failed: failed}
			}
		}
	}
	return in.gives(&ops.None{}, w.scenarioError(&in.Frame))
}

// Figure is one number of a metric.
type Figure struct {
	Value float64
	// Better is "lower" or "higher".
	Better string
}

func (w *Walker) metric(in *Instance) Outcome {
	r, result := in.Reader, &exprvalue.Object{Fields: map[string]any{}}
	w.ranStep = true
	in.Figures = map[string]Figure{}
	for _, direction := range in.Op.Args.Fields {
		written := in.Step.Args.Get(direction.Name)
		for i := 0; written != nil && i < len(written.Keys); i++ {
			name := written.Keys[i]
			figure := Figure{direction.In(in.Args.Elem()).Interface().(map[grammar.Name]float64)[grammar.Name(name.Text)], direction.Name}
			if _, twice := in.Figures[name.Text]; r.CheckName(name) && twice {
				r.Errorf(name, "%s cannot be better both lower and higher", name.Text)
			}
			if in.Figures[name.Text], result.Fields[name.Text] = figure, figure.Value; !in.running() {
				result.Fields[name.Text] = exprvalue.Unknown{}
			}
		}
	}
	if in.Step.Args.HasExpression() || slices.ContainsFunc(in.Step.Args.Items, (*yamltree.Node).HasExpression) || in.Sound && len(in.Figures) == 0 && in.Step.Args.Kind != yamltree.Broken {
		r.Errorf(in.Key, "metric needs figures, written out under lower or higher")
	} else if in.Node.Get("as") == nil {
		r.Errorf(in.Key, "metric needs as, which names its figures in reports")
	}
	return Outcome{Results: []*exprvalue.Object{result}, Failed: w.scenarioError(&in.Frame)}
}
