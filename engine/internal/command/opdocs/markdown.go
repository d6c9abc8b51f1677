package opdocs

import (
	"fmt"
	"regexp"
	"strings"

	"scenariorunner/schema/grammar"
)

const markdownHeading = "<!-- Generated from the ops' declarations by `make generate`. -->\n\n" +
	"# Ops\n\n" +
	"Look up an op's arguments and result here, or run `runner ops NAME`. " +
	"[The format](format.md) says how to write values, and which keys may go beside an op.\n\n" +
	"A *handle* names something that an earlier step made, such as a buffer. " +
	"\"(itself)\" marks the handle that an op gives. " +
	"Words such as `invalid`, `busy` and `stale` are [error codes](format.md#errors). " +
	"A name that ends in `_us` is a time in microseconds.\n"

const sharedHeading = "Shared kinds"

// Markdown gives the whole reference as a page.
func Markdown(catalog *grammar.Catalog) string {
	d := describer{refer: func(kind string) string { return link(kind, kindHeading(kind)) }}

	var page strings.Builder
	page.WriteString(markdownHeading)
	writeIndex(&page, catalog)
	page.WriteString("\nEvery result also has these fields:\n")
	writeTable(&page, table{title: "field", rows: d.resultRows(grammar.EveryResult)})

	for _, family := range families(catalog) {
		fmt.Fprintf(&page, "\n## %s\n", family.name)
		for _, op := range family.ops {
			writeEntry(&page, "`"+op.Name+"`", d.opEntry(op))
		}
	}
	if len(catalog.Shared) > 0 {
		fmt.Fprintf(&page, "\n## %s\n\nSeveral ops take or give each of these kinds of value.\n", sharedHeading)
	}
	for _, kind := range catalog.Shared {
		writeEntry(&page, kindHeading(kind.Name), d.kindEntry(kind))
	}
	return page.String()
}

// kindHeading starts with a word, so that its anchor differs from that of an op or a family of the same name.
func kindHeading(kind string) string { return "Kind `" + kind + "`" }

// notInAnchor matches the characters of a heading that its anchor leaves out.
var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

// link gives a link to a heading of the page.
func link(text, heading string) string {
	words := notInAnchor.ReplaceAllString(strings.ToLower(heading), "")
	return fmt.Sprintf("[%s](#%s)", text, strings.ReplaceAll(words, " ", "-"))
}

// writeIndex writes a table with links to each family's ops, and to the shared kinds.
func writeIndex(page *strings.Builder, catalog *grammar.Catalog) {
	page.WriteString("\n| family | ops |\n| --- | --- |\n")
	for _, family := range families(catalog) {
		var links []string
		for _, op := range family.ops {
			links = append(links, link(strings.TrimPrefix(op.Name, family.name+"."), op.Name))
		}
		fmt.Fprintf(page, "| %s | %s |\n", link(family.name, family.name), strings.Join(links, ", "))
	}

	var links []string
	for _, kind := range catalog.Shared {
		links = append(links, link(kind.Name, kindHeading(kind.Name)))
	}
	if links != nil {
		section := link(sharedHeading, sharedHeading)
		fmt.Fprintf(page, "\n%s of argument and result: %s.\n", section, strings.Join(links, ", "))
	}
}

func writeEntry(page *strings.Builder, heading string, e entry) {
	fmt.Fprintf(page, "\n### %s\n\n%s\n", heading, e.summary)
	for _, t := range e.tables {
		writeTable(page, t)
	}
}

var cellEscapes = strings.NewReplacer("|", `\|`, "<", "&lt;", "\n", " ")

func writeTable(page *strings.Builder, t table) {
	if len(t.rows) == 0 {
		return
	}
	fmt.Fprintf(page, "\n| %s | holds | meaning |\n| --- | --- | --- |\n", t.title)
	for _, r := range t.rows {
		names := strings.Join(r.names, "`, `")
		// A name in brackets, such as "(itself)", is prose and not code.
		if !strings.HasPrefix(names, "(") {
			names = "`" + names + "`"
		}
		fmt.Fprintf(page, "| %s | %s | %s |\n", names, cellEscapes.Replace(r.holds), cellEscapes.Replace(r.help))
	}
}
