// Package opdocs writes the op reference, from the ops' own declarations.
package opdocs

import (
	"fmt"
	"math"
	"strings"

	"scenariorunner/schema/grammar"
)

// row is one argument or result field.
type row struct{ name, holds, help string }

// Overview lists the ops, one a line.
func Overview(catalog *grammar.Catalog) string {
	var text strings.Builder
	for _, op := range catalog.Ops {
		fmt.Fprintf(&text, "%-17s %s\n", op.Name, op.Help)
	}
	return text.String() + "\n`runner ops NAME` gives an op's arguments and result.\n"
}

// Text describes one op for a terminal.
func Text(op *grammar.Op) string {
	text := fmt.Sprintf("%s: %s\n", op.Name, about(op))
	for _, section := range []struct {
		title string
		rows  []row
	}{{"Arguments", arguments(op.Args, "")}, {"Result", fields(op.Result)}} {
		if len(section.rows) > 0 {
			text += "\n" + section.title + ":\n"
		}
		for _, r := range section.rows {
			text += fmt.Sprintf("  %s: %s\n      %s\n", r.name, r.holds, r.help)
		}
	}
	return text
}

// Markdown gives the whole reference as a page.
func Markdown(catalog *grammar.Catalog) string {
	var page strings.Builder
	page.WriteString("<!-- Generated from the ops' declarations by `make generate`. -->\n\n# Ops\n\n" +
		"`runner ops NAME` prints the same for one op. [The format](format.md) says how values are spelt and what may stand beside an op.\n\n" +
		"Every result also has these fields:\n")
	table(&page, "field", fields(grammar.EveryResult))
	family := ""
	for _, op := range catalog.Ops {
		if name, _, dotted := strings.Cut(op.Name, "."); family == "" || dotted && name != family && !op.Control {
			if family = name; op.Control {
				family = "control"
			}
			fmt.Fprintf(&page, "\n## %s\n", family)
		}
		fmt.Fprintf(&page, "\n### `%s`\n\n%s\n", op.Name, about(op))
		table(&page, "argument", arguments(op.Args, ""))
		table(&page, "result", fields(op.Result))
	}
	return page.String()
}

func about(op *grammar.Op) string {
	text := strings.TrimSpace(op.Help + " " + op.Notes)
	if op.Args.Kind != grammar.Struct {
		text += fmt.Sprintf(" It takes %s.", op.Args)
	}
	if op.Alone {
		text += " A case with this op runs alone."
	}
	return text
}

// arguments lists a struct's fields, each followed by those of the maps that it may hold.
func arguments(f *grammar.Form, prefix string) (rows []row) {
	if f.Kind == grammar.List {
		return arguments(f.Item, prefix)
	}
	for _, field := range f.Fields {
		if f.Kind == grammar.Union {
			rows = append(rows, arguments(field.Form, prefix)...)
			continue
		}
		rows = append(rows, row{prefix + field.Name, field.Form.String() + conditions(f, field), field.Help})
		rows = append(rows, arguments(field.Form, prefix+field.Name+".")...)
	}
	return rows
}

func conditions(owner *grammar.Form, field *grammar.Field) string {
	var notes []string
	if f := field.Form; f.Max != math.MaxInt64 && (f.Kind == grammar.Integer || f.Kind == grammar.Size || f.Kind == grammar.Float) {
		notes = append(notes, fmt.Sprintf("%d to %d", f.Min, f.Max))
	}
	switch {
	case field.Default != "":
		notes = append(notes, "default "+field.Default)
	case field.Either != "" && len(owner.Groups) > 4:
		notes = append(notes, "one of these")
	case field.Either != "":
		var others []string
		for _, other := range owner.Fields {
			if other.Either != "" && other.Either != field.Either {
				others = append(others, other.Name)
			}
		}
		notes = append(notes, "in place of "+grammar.Alternatives(others))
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

func fields(f *grammar.Form) (rows []row) {
	for _, field := range f.Fields {
		r := row{field.Name, handleOr(field.Form), field.Help}
		switch {
		case field.Name == grammar.Self:
			r.name = "(itself)"
		case field.Each != "":
			r.name, r.holds = "(one for each of "+field.Each+")", handleOr(field.Form.Item)
		}
		rows = append(rows, r)
	}
	return rows
}

// handleOr names a handle by its kind, with its fields if it is a nested result, and describes any other value.
func handleOr(f *grammar.Form) string {
	if f.Kind == grammar.Handle {
		return "a " + string(f.Kinds[0])
	}
	self := f.Field(grammar.Self)
	if self == nil {
		return f.String()
	}
	var names []string
	for _, field := range f.Fields {
		if field != self {
			names = append(names, field.Name)
		}
	}
	if names == nil {
		return handleOr(self.Form)
	}
	return handleOr(self.Form) + ", with the fields " + strings.Join(names, ", ")
}

var cellEscapes = strings.NewReplacer("|", `\|`, "<", "&lt;", "\n", " ")

func table(page *strings.Builder, title string, rows []row) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(page, "\n| %s | holds | meaning |\n| --- | --- | --- |\n", title)
	for _, r := range rows {
		if !strings.HasPrefix(r.name, "(") {
			r.name = "`" + r.name + "`"
		}
		fmt.Fprintf(page, "| %s | %s | %s |\n", r.name, cellEscapes.Replace(r.holds), cellEscapes.Replace(r.help))
	}
}
