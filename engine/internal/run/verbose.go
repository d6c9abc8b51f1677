package run

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// This file puts steps into words for -v.

// Decided implements [plan.Actor].
func (c *runningCase) Decided(s *scenario.Step, f *plan.Frame, truth yamleval.Truth) {
	if c.Verbose != nil && truth != yamleval.True {
		shown := c.newShownStep(s, f, time.Now())
		shown.Outcome = "not run: its if is false"
		c.Verbose.Step(shown)
	}
}

func (c *runningCase) newShownStep(s *scenario.Step, f *plan.Frame, started time.Time) console.Step {
	at := s.Place()
	return console.Step{
		Case:  c.result.ID,
		Start: started.Sub(c.started),
		File:  at.File.Name,
		Line:  int(at.Line),
		Item:  f.Item,
		Op:    s.Op.Name,
	}
}

// showStep shows a step that has ended: its arguments, its outcome and its times.
func (c *runningCase) showStep(in *plan.Instance, out plan.Outcome) {
	shown := c.newShownStep(in.Step, &in.Frame, out.Started)
	shown.Arguments = showArguments(in)
	if in.Proc != scenario.MainProc && in.Op.Process == nil {
		shown.Process = in.Proc
	}
	shown.Outcome = string(ops.OK)
	if out.Failed != nil {
		shown.Outcome = string(out.Failed.Code)
	}
	shown.Result = showResults(in, out)
	shown.Elapsed = ops.Some(out.Elapsed)
	c.Verbose.Step(shown)
}

func showResults(in *plan.Instance, out plan.Outcome) string {
	// The result of a block or an include holds the results of its steps, which have had their own lines.
	if in.Included != nil || in.Op.Args.Kind == grammar.KindSteps {
		return ""
	}
	var shown []string
	for _, result := range out.Results {
		if len(result.Fields) > 0 {
			shown = append(shown, exprvalue.Show(result))
		}
	}
	return strings.Join(shown, " ")
}

// showArguments gives a step's arguments as text. An op that takes only conditions shows them as they are written.
func showArguments(in *plan.Instance) string {
	form := in.Op.Args
	takesConditions := form.Kind == grammar.List && form.Item.Kind == grammar.KindCondition
	if !takesConditions {
		return showValue(in, form, in.Args.Elem())
	}
	var conditions []string
	for _, condition := range in.Step.Args.Each() {
		conditions = append(conditions, strings.TrimSpace(condition.Text))
	}
	return strings.Join(conditions, "; ")
}

// showValue gives a decoded argument as text, with defaults filled in and handles by name.
// It gives "" for an argument that is left out.
func showValue(in *plan.Instance, form *grammar.Form, v reflect.Value) string {
	if form.Optional {
		// v is an [ops.Opt].
		if !v.FieldByName("Set").Bool() {
			return ""
		}
		v = v.FieldByName("Value")
	}
	switch form.Kind {
	case grammar.Struct, grammar.Union:
		return showFields(in, form, v)
	case grammar.List:
		return showList(in, form, v)
	case grammar.Handle:
		return nameOfHandle(in, *v.Addr().Interface().(ops.Reference).Target())
	case grammar.Data:
		return showData(in, v.Interface().(ops.Data))
	case grammar.Input:
		return v.Interface().(ops.InputFile).Name
	case grammar.KindCondition, grammar.KindSteps, grammar.KindValue, grammar.Map:
		return ""
	default:
		return fmt.Sprint(v.Interface())
	}
}

// showFields shows a struct as a map, and a union as the alternative that is given.
func showFields(in *plan.Instance, form *grammar.Form, v reflect.Value) string {
	var entries []string
	for _, field := range form.Fields {
		text := showValue(in, field.Form, v.FieldByIndex(field.Index))
		if text == "" {
			continue
		}
		if form.Kind == grammar.Union {
			return text
		}
		entries = append(entries, field.Name+": "+text)
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func showList(in *plan.Instance, form *grammar.Form, v reflect.Value) string {
	if form.Single && v.Len() == 1 {
		return showValue(in, form.Item, v.Index(0))
	}
	showItem := func(i int) string { return showValue(in, form.Item, v.Index(i)) }
	return "[" + showItems(v.Len(), showItem) + "]"
}

func showData(in *plan.Instance, data ops.Data) string {
	showItem := func(i int) string { return showData(in, data.Items[i]) }
	switch data.Form {
	case ops.NumberData:
		return data.Number.String()
	case ops.TextData:
		return data.Text
	case ops.HandleData:
		return nameOfHandle(in, data.Handle.Handle)
	case ops.ListData:
		return "[" + showItems(len(data.Items), showItem) + "]"
	case ops.MapData:
		showEntry := func(i int) string { return data.Keys[i] + ": " + showItem(i) }
		return "{" + showItems(len(data.Items), showEntry) + "}"
	default:
		return "null"
	}
}

// showItems joins the first few of count items.
func showItems(count int, show func(i int) string) string {
	const mostItems = 12
	var items []string
	for i := range min(count, mostItems) {
		items = append(items, show(i))
	}
	if count > mostItems {
		items = append(items, "…")
	}
	return strings.Join(items, ", ")
}

// nameOfHandle gives the text by which a step names a handle, or "".
func nameOfHandle(in *plan.Instance, handle ops.Handle) string {
	for _, use := range in.Handles {
		if use.Object.Handle == handle {
			return strings.TrimSpace(use.Node.Text)
		}
	}
	return ""
}
