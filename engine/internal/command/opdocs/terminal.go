package opdocs

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/schema/grammar"
)

// Overview lists the ops, one a line, and then the shared kinds.
func Overview(catalog *grammar.Catalog) string {
	var text strings.Builder
	for _, family := range families(catalog) {
		for _, op := range family.ops {
			fmt.Fprintf(&text, "%-18s %s\n", op.Name, op.Help)
		}
		text.WriteString("\n")
	}
	if kinds := kindNames(catalog); kinds != nil {
		fmt.Fprintf(&text, "Shared kinds of argument and result: %s.\n", strings.Join(kinds, ", "))
	}
	return text.String() + "`runner ops NAME` describes an op, a family or a kind.\n"
}

func kindNames(catalog *grammar.Catalog) []string {
	var names []string
	for _, kind := range catalog.Shared {
		names = append(names, kind.Name)
	}
	return names
}

// Describe gives the reference of some ops and shared kinds for a terminal. A family's name stands for all its ops.
func Describe(catalog *grammar.Catalog, names []string) (string, error) {
	// mentioned collects the kinds that the pages refer to.
	var mentioned []string
	d := describer{refer: func(kind string) string {
		mentioned = append(mentioned, kind)
		return "<" + kind + ">"
	}}

	var pages []string
	for _, name := range names {
		found := d.terminalPages(catalog, name)
		if found == nil {
			known := append(catalog.Names(), kindNames(catalog)...)
			return "", fmt.Errorf("unknown op %q%s", name, source.Suggest(name, known))
		}
		pages = append(pages, found...)
	}

	var pointers strings.Builder
	for _, kind := range kindNames(catalog) {
		if slices.Contains(mentioned, kind) && !slices.Contains(names, kind) {
			fmt.Fprintf(&pointers, "`runner ops %s` describes <%s>.\n", kind, kind)
		}
	}
	if pointers.Len() > 0 {
		pages = append(pages, pointers.String())
	}
	return strings.Join(pages, "\n"), nil
}

// terminalPages gives a page for each op and kind that a name stands for.
func (d describer) terminalPages(catalog *grammar.Catalog, name string) []string {
	var pages []string
	for _, family := range families(catalog) {
		for _, op := range family.ops {
			if name == family.name || name == op.Name || strings.HasPrefix(op.Name, name+".") {
				pages = append(pages, terminalPage(op.Name, d.opEntry(op)))
			}
		}
	}
	for _, kind := range catalog.Shared {
		if kind.Name == name {
			pages = append(pages, terminalPage("<"+name+">", d.kindEntry(kind)))
		}
	}
	return pages
}

var terminalTitles = map[string]string{"argument": "Arguments", "result": "Result", "key": "Keys", "field": "Fields"}

func terminalPage(name string, e entry) string {
	var page strings.Builder
	fmt.Fprintf(&page, "%s: %s\n", name, e.summary)
	for _, t := range e.tables {
		if len(t.rows) > 0 {
			fmt.Fprintf(&page, "\n%s:\n", terminalTitles[t.title])
		}
		for _, r := range t.rows {
			fmt.Fprintf(&page, "  %s: %s\n", strings.Join(r.names, ", "), r.holds)
			if r.help != "" {
				fmt.Fprintf(&page, "      %s\n", r.help)
			}
		}
	}
	return page.String()
}
