// Package opdocs writes the op reference, from the ops' own declarations.
package opdocs

import (
	"fmt"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/schema/grammar"
)

// Overview lists the ops, one a line.
func Overview(catalog *grammar.Catalog) string {
	var text strings.Builder
	for _, op := range catalog.Ops {
		fmt.Fprintf(&text, "%-17s %s\n", op.Name, op.Help)
	}
	return text.String() + "\n`runner ops NAME` gives an op's arguments and result.\n"
}

// Describe gives the reference of some ops for a terminal. A family's name stands for all its ops.
func Describe(catalog *grammar.Catalog, names []string) (string, error) {
	var pages []string
	for _, name := range names {
		found := false
		for _, op := range catalog.Ops {
			if op.Name == name || strings.HasPrefix(op.Name, name+".") {
				pages = append(pages, terminalPage(op))
				found = true
			}
		}
		if !found {
			return "", fmt.Errorf("unknown op %q%s", name, source.Suggest(name, catalog.Names()))
		}
	}
	return strings.Join(pages, "\n"), nil
}

func terminalPage(op *grammar.Op) string {
	return fmt.Sprintf("%s: %s\n", op.Name, summary(op)) +
		terminalSection("Arguments", argumentRows(op.Args, "")) +
		terminalSection("Result", resultRows(op.Result))
}

func terminalSection(title string, rows []row) string {
	if len(rows) == 0 {
		return ""
	}
	text := "\n" + title + ":\n"
	for _, r := range rows {
		text += fmt.Sprintf("  %s: %s\n      %s\n", r.name, r.holds, r.help)
	}
	return text
}

const markdownHeading = "<!-- Generated from the ops' declarations by `make generate`. -->\n\n" +
	"# Ops\n\n" +
	"`runner ops NAME` prints the same for one op. " +
	"[The format](format.md) says how values are spelt and what may stand beside an op.\n\n" +
	"Every result also has these fields:\n"

// Markdown gives the whole reference as a page.
func Markdown(catalog *grammar.Catalog) string {
	var page strings.Builder
	page.WriteString(markdownHeading)
	writeTable(&page, "field", resultRows(grammar.EveryResult))
	section := ""
	for _, op := range catalog.Ops {
		if next := sectionOf(op, section); next != section {
			section = next
			fmt.Fprintf(&page, "\n## %s\n", section)
		}
		fmt.Fprintf(&page, "\n### `%s`\n\n%s\n", op.Name, summary(op))
		writeTable(&page, "argument", argumentRows(op.Args, ""))
		writeTable(&page, "result", resultRows(op.Result))
	}
	return page.String()
}

// sectionOf gives the heading under which an op stands. An op without a family stays in the current section.
func sectionOf(op *grammar.Op, current string) string {
	family, _, hasFamily := strings.Cut(op.Name, ".")
	switch {
	case current == "" && op.Control:
		return "control"
	case current == "", hasFamily && !op.Control:
		return family
	}
	return current
}

// summary says in a few sentences what an op does.
func summary(op *grammar.Op) string {
	text := strings.TrimSpace(op.Help + " " + op.Notes)
	if op.Args.Kind != grammar.Struct {
		text += fmt.Sprintf(" It takes %s.", op.Args)
	}
	if op.Alone {
		text += " A case with this op runs alone."
	}
	return text
}

var cellEscapes = strings.NewReplacer("|", `\|`, "<", "&lt;", "\n", " ")

func writeTable(page *strings.Builder, title string, rows []row) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(page, "\n| %s | holds | meaning |\n| --- | --- | --- |\n", title)
	for _, r := range rows {
		// A name in brackets, such as "(itself)", is prose and not code.
		if !strings.HasPrefix(r.name, "(") {
			r.name = "`" + r.name + "`"
		}
		fmt.Fprintf(page, "| %s | %s | %s |\n", r.name, cellEscapes.Replace(r.holds), cellEscapes.Replace(r.help))
	}
}
