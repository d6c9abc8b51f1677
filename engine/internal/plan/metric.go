package plan

import (
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// Figure is one number of a metric.
type Figure struct {
	Value float64
	// Better is "lower" or "higher".
	Better string
}

// metric gathers a step's figures, which are also the fields of its result.
func (w *Walker) metric(in *Instance) Outcome {
	w.ranStep = true
	in.Figures = map[string]Figure{}
	for _, direction := range in.Op.Args.Fields {
		in.gatherFigures(direction)
	}

	// The check must know the names of the figures, so only their values may be expressions.
	written := in.Step.Args
	namesComputed := written.HasExpression() || slices.ContainsFunc(written.Items, (*yamltree.Node).HasExpression)
	empty := in.Sound && len(in.Figures) == 0 && written.Kind != yamltree.Broken
	if namesComputed || empty {
		in.Reader.Errorf(in.Key, "metric needs figures, written out under lower or higher")
	} else if in.Node.Get("as") == nil {
		in.Reader.Errorf(in.Key, "metric needs as, which names its figures in reports")
	}

	result := &exprvalue.Object{Fields: map[string]any{}}
	for name, figure := range in.Figures {
		if in.running() {
			result.Fields[name] = figure.Value
		} else {
			result.Fields[name] = exprvalue.Unknown{}
		}
	}
	return Outcome{Results: []*exprvalue.Object{result}, Failed: w.scenarioError(&in.Frame)}
}

// gatherFigures adds the figures under one argument, which is `lower` or `higher`.
func (in *Instance) gatherFigures(direction *grammar.Field) {
	written := in.Step.Args.Get(direction.Name)
	if written == nil {
		return
	}
	values := direction.In(in.Args.Elem()).Interface().(map[grammar.Name]float64)
	for _, name := range written.Keys {
		_, taken := in.Figures[name.Text]
		if in.Reader.CheckName(name) && taken {
			in.Reader.Errorf(name, "%s cannot be better both lower and higher", name.Text)
		}
		in.Figures[name.Text] = Figure{Value: values[grammar.Name(name.Text)], Better: direction.Name}
	}
}
