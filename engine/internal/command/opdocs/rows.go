package opdocs

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// row describes one argument or one field of a result, or several that a shared kind describes.
type row struct {
	names       []string
	holds, help string
}

// argumentRows lists a struct's fields, each followed by the fields of the maps that it may hold.
// It leaves the keys of a shared kind to that kind's own entry.
func (d describer) argumentRows(form *grammar.Form, prefix string) []row {
	if form.Kind == grammar.List {
		return d.nestedRows(form.Item, prefix)
	}
	var rows []row
	for _, field := range form.Fields {
		name := prefix + field.Name
		kind := cmp.Or(form.Shared, field.From)
		switch {
		case form.Kind == grammar.Union:
			// The fields of a union are its alternatives, which have no names in a scenario.
			rows = append(rows, d.nestedRows(field.Form, prefix)...)
		case kind == nil:
			holds := d.argument(field.Form) + conditions(form, field)
			rows = append(rows, row{names: []string{name}, holds: holds, help: field.Help})
			rows = append(rows, d.nestedRows(field.Form, name+".")...)
		case prefix != "" && extendsKind(form):
			// The row of the argument that holds this struct has named the kind already.
		default:
			rows = d.addShared(rows, name, kind)
		}
	}
	return rows
}

// nestedRows is argumentRows for a value that has been described already, perhaps by the name of its kind.
func (d describer) nestedRows(form *grammar.Form, prefix string) []row {
	if form.Shared != nil {
		return nil
	}
	return d.argumentRows(form, prefix)
}

// addShared adds a key that a shared kind describes. Neighbouring keys of one kind share a row.
func (d describer) addShared(rows []row, name string, kind *ops.SharedKind) []row {
	holds := "see " + d.refer(kind.Name)
	if last := len(rows) - 1; last >= 0 && rows[last].holds == holds {
		rows[last].names = append(rows[last].names, name)
		return rows
	}
	return append(rows, row{names: []string{name}, holds: holds})
}

// conditions gives an argument's range and rules, in brackets. It is "" if there are none.
func conditions(owner *grammar.Form, field *grammar.Field) string {
	var notes []string
	form := field.Form
	isNumber := form.Kind == grammar.Integer || form.Kind == grammar.Size || form.Kind == grammar.Float
	if isNumber && form.Max != math.MaxInt64 {
		notes = append(notes, fmt.Sprintf("%d to %d", form.Min, form.Max))
	}
	switch {
	case field.Default != "":
		notes = append(notes, "default "+field.Default)
	case field.Either != "":
		notes = append(notes, alternatives(owner, field))
	case !field.Required():
		notes = append(notes, "optional")
	}
	if field.Trust != "" {
		notes = append(notes, "needs --trust")
	}
	if notes == nil {
		return ""
	}
	return " (" + strings.Join(notes, "; ") + ")"
}

// alternatives names the arguments that a field stands in place of, unless they are too many.
func alternatives(owner *grammar.Form, field *grammar.Field) string {
	const mostGroupsNamed = 4
	if len(owner.Groups) > mostGroupsNamed {
		return "in place of the other keys"
	}
	var others []string
	for _, other := range owner.Fields {
		if other.Either != "" && other.Either != field.Either {
			others = append(others, other.Name)
		}
	}
	return "in place of " + grammar.Alternatives(others)
}

// resultRows lists the fields of a result.
func (d describer) resultRows(form *grammar.Form) []row {
	var rows []row
	for _, field := range form.Fields {
		name, holds := field.Name, field.Form
		kind := cmp.Or(form.Shared, field.From)
		switch {
		case field.Name == grammar.Self:
			name = "(itself)"
		case field.Each != "":
			name = "(one for each of " + field.Each + ")"
			holds = field.Form.Item
		case kind != nil:
			rows = d.addShared(rows, name, kind)
			continue
		}
		rows = append(rows, row{names: []string{name}, holds: d.result(holds), help: field.Help})
	}
	return rows
}
