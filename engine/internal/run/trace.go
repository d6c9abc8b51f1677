package run

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/scenario"
	"scenariorunner/engine/internal/value"
	"scenariorunner/ops"
	"scenariorunner/schema/form"
)

func (x *execution) traceLine(s *scenario.Step, text string) {
	if at := s.Place(); x.Trace != nil {
		x.Trace(fmt.Sprintf("%s  %s:%d  %s %s", x.result.ID, at.File.Name, at.Line, s.Op.Name, text))
	}
}

// trace tells of a step: its values, its result and its time.
func (x *execution) trace(call *scenario.Call, out outcome) {
	text := shown(call, call.Op.Args, call.Args.Elem())
	if call.Op.Control == form.Assert {
		var conditions []string
		for _, condition := range call.Step.Args.Each() {
			conditions = append(conditions, strings.TrimSpace(condition.Text))
		}
		text = strings.Join(conditions, "; ")
	}
	if call.Proc != scenario.MainProc {
		text += " in " + call.Proc
	}
	ending := " ok"
	if out.failed != nil {
		ending = " " + string(out.failed.Code)
	}
	for _, result := range out.results {
		if len(result.Fields) > 0 && call.Op.Control != form.Include {
			ending += " " + value.Show(result)
		}
	}
	x.traceLine(call.Step, fmt.Sprintf("%s →%s (%s)", text, ending, out.elapsed.Round(100*time.Nanosecond)))
}

// shown gives decoded arguments as text, with defaults filled in and handles by name. It is "" for one left out.
func shown(call *scenario.Call, f *form.Form, v reflect.Value) string {
	if f.Optional {
		if !v.Field(1).Bool() {
			return ""
		}
		v = v.Field(0)
	}
	const mostItems = 12
	var parts []string
	switch f.Kind {
	case form.Struct, form.Union:
		for _, field := range f.Fields {
			if text := shown(call, field.Form, v.FieldByIndex(field.Index)); text != "" && f.Kind == form.Union {
				return text
			} else if text != "" {
				parts = append(parts, field.Name+": "+text)
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case form.List:
		for i := range min(v.Len(), mostItems) {
			parts = append(parts, shown(call, f.Item, v.Index(i)))
		}
		if v.Len() > mostItems {
			parts = append(parts, "…")
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case form.Handle:
		handle := *v.Addr().Interface().(ops.Reference).Target()
		if i := slices.IndexFunc(call.Handles, func(use eval.Use) bool { return use.Object.Handle == handle }); i >= 0 {
			return strings.TrimSpace(call.Handles[i].Node.Text)
		}
		return ""
	case form.Input:
		return v.Interface().(ops.InputFile).Name
	case form.KindCondition, form.KindSteps, form.KindValue, form.Map:
		return ""
	default:
		return fmt.Sprint(v.Interface())
	}
}
