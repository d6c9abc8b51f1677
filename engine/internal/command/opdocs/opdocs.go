// Package opdocs writes the op reference, from the ops' own declarations.
package opdocs

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/schema/grammar"
)

// entry is the reference of one op or one shared kind, for a terminal or for Markdown.
type entry struct {
	summary string
	tables  []table
}

// table lists arguments, keys or the fields of a result. Its title is a singular noun.
type table struct {
	title string
	rows  []row
}

func (d describer) opEntry(op *grammar.Op) entry {
	summary := strings.TrimSpace(op.Help + " " + op.Notes)
	if op.Args.Kind != grammar.Struct {
		summary += fmt.Sprintf(" It takes %s.", d.argument(op.Args))
	}
	if op.Alone {
		summary += " No other case runs while a case with this op does."
	}
	return entry{summary: summary, tables: []table{
		{title: "argument", rows: d.argumentRows(op.Args, "")},
		{title: "result", rows: d.resultRows(op.Result)},
	}}
}

func (d describer) kindEntry(kind *grammar.SharedForm) entry {
	form := spelledOut(kind.Form, kind.Name)
	if kind.IsResult && form.Kind == grammar.Struct {
		return entry{summary: kind.Help, tables: []table{{title: "field", rows: d.resultRows(form)}}}
	}
	summary := kind.Help
	if form.Kind != grammar.Struct {
		summary += fmt.Sprintf(" Write it as %s.", d.argument(form))
	}
	return entry{summary: summary, tables: []table{{title: "key", rows: d.argumentRows(form, "")}}}
}

// spelledOut copies the form of a kind, so that neither it nor its alternatives refer to the kind by name.
// Values nested deeper still do, as a struct's members are arguments again.
func spelledOut(form *grammar.Form, kind string) *grammar.Form {
	plain := *form
	if plain.Shared != nil && plain.Shared.Name == kind {
		plain.Shared = nil
	}
	if plain.Kind == grammar.Union {
		plain.Fields = nil
		for _, field := range form.Fields {
			alternative := *field
			alternative.Form = spelledOut(field.Form, kind)
			plain.Fields = append(plain.Fields, &alternative)
		}
	}
	return &plain
}

// family is the ops whose names start with one word and a dot.
type family struct {
	name string
	ops  []*grammar.Op
}

// generalFamily holds the ops whose names have no dot.
const generalFamily = "general"

// families groups the ops, in the order in which the catalog first has each family.
func families(catalog *grammar.Catalog) []family {
	var all []family
	for _, op := range catalog.Ops {
		name, _, hasFamily := strings.Cut(op.Name, ".")
		if !hasFamily {
			name = generalFamily
		}
		i := slices.IndexFunc(all, func(f family) bool { return f.name == name })
		if i < 0 {
			i = len(all)
			all = append(all, family{name: name})
		}
		all[i].ops = append(all[i].ops, op)
	}
	return all
}
