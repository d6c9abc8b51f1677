package opdocs

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"scenariorunner/schema/grammar"
)

// row describes one argument, or one field of a result.
type row struct{ name, holds, help string }

// argumentRows lists a struct's fields, each followed by the fields of the maps that it may hold.
func argumentRows(form *grammar.Form, prefix string) []row {
	if form.Kind == grammar.List {
		return argumentRows(form.Item, prefix)
	}
	var rows []row
	for _, field := range form.Fields {
		// The fields of a union are its alternatives, which have no names in a scenario.
		if form.Kind == grammar.Union {
			rows = append(rows, argumentRows(field.Form, prefix)...)
			continue
		}
		name := prefix + field.Name
		if repeatsKeys(form, field.Form) {
			holds := "a list (each as in " + strings.TrimSuffix(prefix, ".") + ")" + conditions(form, field)
			rows = append(rows, row{name: name, holds: holds, help: field.Help})
			continue
		}
		rows = append(rows, row{name: name, holds: field.Form.String() + conditions(form, field), help: field.Help})
		rows = append(rows, argumentRows(field.Form, name+".")...)
	}
	return rows
}

// repeatsKeys reports whether the items of a list may be maps like the map that holds the list, as nested structs are.
func repeatsKeys(owner, list *grammar.Form) bool {
	if list.Kind != grammar.List || list.Item.Kind != grammar.Union {
		return false
	}
	return slices.ContainsFunc(list.Item.Fields, func(alternative *grammar.Field) bool {
		return slices.Equal(alternative.Form.Names(), owner.Names())
	})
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
		return "one of these"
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
func resultRows(form *grammar.Form) []row {
	var rows []row
	for _, field := range form.Fields {
		r := row{name: field.Name, holds: describeResult(field.Form), help: field.Help}
		switch {
		case field.Name == grammar.Self:
			r.name = "(itself)"
		case field.Each != "":
			r.name = "(one for each of " + field.Each + ")"
			r.holds = describeResult(field.Form.Item)
		}
		rows = append(rows, r)
	}
	return rows
}

// describeResult names a handle by its kind, with its fields if it is a nested result, and describes any other value.
func describeResult(form *grammar.Form) string {
	if form.Kind == grammar.Handle {
		return grammar.WithArticle(string(form.Kinds[0]))
	}
	if form.IsHandleList() {
		return "a list (each " + describeResult(form.Item) + ")"
	}
	self := form.Field(grammar.Self)
	if self == nil {
		return form.String()
	}
	var names []string
	for _, field := range form.Fields {
		if field != self {
			names = append(names, field.Name)
		}
	}
	if names == nil {
		return describeResult(self.Form)
	}
	return describeResult(self.Form) + ", with the fields " + strings.Join(names, ", ")
}
