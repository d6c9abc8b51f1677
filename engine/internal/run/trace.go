package run

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Decided implements [plan.Actor].
func (x *execution) Decided(s *scenario.Step, f *plan.Frame, truth yamleval.Truth) {
	if truth != yamleval.True {
		x.traceLine(s, f.Item, "not run: its if is false")
	}
}

func (x *execution) traceLine(s *scenario.Step, item, text string) {
	if x.Trace == nil {
		return
	} else if item != "" {
		item = " [" + item + "]"
	}
	at := s.Place()
	x.Trace(fmt.Sprintf("%s  %s:%d%s  %s %s", x.result.ID, at.File.Name, at.Line, item, s.Op.Name, text))
}

// trace tells of a step: its values, its result and its time.
func (x *execution) trace(in *plan.Instance, out plan.Outcome) {
	text := shown(in, in.Op.Args, in.Args.Elem())
	if in.Op == grammar.Assert {
		var conditions []string
		for _, condition := range in.Step.Args.Each() {
			conditions = append(conditions, strings.TrimSpace(condition.Text))
		}
		text = strings.Join(conditions, "; ")
	}
	if in.Proc != scenario.MainProc && in.Op.Process == nil {
		text += " in " + in.Proc
	}
	ending := " ok"
	if out.Failed != nil {
		ending = " " + string(out.Failed.Code)
	}
	for _, result := range out.Results {
		if len(result.Fields) > 0 && in.Included == nil && in.Op != grammar.Block {
			ending += " " + exprvalue.Show(result)
		}
	}
	x.traceLine(in.Step, in.Item, fmt.Sprintf("%s →%s (%s)", text, ending, out.Elapsed.Round(100*time.Nanosecond)))
}

// shown gives decoded arguments as text, with defaults filled in and handles by name. It is "" for one left out.
func shown(in *plan.Instance, f *grammar.Form, v reflect.Value) string {
	if f.Optional {
		if !v.Field(1).Bool() {
			return ""
		}
		v = v.Field(0)
	}
	const mostItems = 12
	var parts []string
	switch f.Kind {
	case grammar.Struct, grammar.Union:
		for _, field := range f.Fields {
			if text := shown(in, field.Form, v.FieldByIndex(field.Index)); text != "" && f.Kind == grammar.Union {
				return text
			} else if text != "" {
				parts = append(parts, field.Name+": "+text)
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case grammar.List:
		for i := range min(v.Len(), mostItems) {
			parts = append(parts, shown(in, f.Item, v.Index(i)))
		}
		if v.Len() > mostItems {
			parts = append(parts, "…")
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case grammar.Handle:
		handle := *v.Addr().Interface().(ops.Reference).Target()
		if i := slices.IndexFunc(in.Handles, func(use yamleval.Use) bool { return use.Object.Handle == handle }); i >= 0 {
			return strings.TrimSpace(in.Handles[i].Node.Text)
		}
		return ""
	case grammar.Input:
		return v.Interface().(ops.InputFile).Name
	case grammar.KindCondition, grammar.KindSteps, grammar.KindValue, grammar.Map:
		return ""
	default:
		return fmt.Sprint(v.Interface())
	}
}
