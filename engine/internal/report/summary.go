package report

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// These limits keep a summary under 1 MiB, above which GitHub drops it.
const (
	sectionRows       = 100
	summaryBytes      = 900 << 10
	accountBytes      = 4 << 10
	cellBytes         = 300
	mapsPerCase       = 4
	scenariosPerCause = 3
)

const scenarioTableStart = "<h4>Scenarios</h4><table><tr><th></th><th>Scenario</th><th>Cases</th>" +
	"<th>Of the failed cases</th></tr>"

var outcomeIcons = map[results.Status]string{
	results.Pass:       "✅",
	results.Fail:       "❌",
	results.XPass:      "❌",
	results.Unfinished: "⛔",
	results.Flaky:      "⚠️",
	results.XFail:      "➖",
	results.Skip:       "➖",
	describe.Partial:   "🟡",
}

// summaryHTML is the run in brief. It is one block without a blank line, so that Markdown means nothing in it.
func summaryHTML(run *results.Run, groups []*describe.Group) string {
	outcome, _ := describe.Conclusion(run)
	totals := escapeHTML(describe.InFull.Totals(run))
	return fmt.Sprintf("\n<h3>%s runner: %s</h3>\n", outcomeIcons[outcome], totals) + summaryBody(run, groups)
}

// summary has the methods that write the rows of a run's summary.
type summary struct {
	run   *results.Run
	sizes describe.Sizes
	// lacksCases is [describe.LacksCases] of the run.
	lacksCases bool
}

// summaryBody has its sections in the order of the HTML page.
func summaryBody(run *results.Run, groups []*describe.Group) string {
	s := summary{run: run, sizes: describe.SizesOf(run), lacksCases: describe.LacksCases(run)}
	var body strings.Builder
	writeList := func(heading string, remarks []string) {
		writeSection(&body, "<h4>"+heading+"</h4><ul>", "</ul>", remarks, s.remarkRow)
	}
	// A hunt's findings have a section of their own, and its totals describe its search.
	scenarios := slices.DeleteFunc(slices.Clone(groups), func(group *describe.Group) bool {
		isFile := func(f results.Finding) bool { return f.Scenario == group.File }
		return group.IsHuntPlaceholder(run) || slices.ContainsFunc(run.Findings, isFile)
	})

	writeSection(&body, "<ul>", "</ul>", runRemarks(run), s.remarkRow)
	writeSection(&body, "<h4>Findings</h4><ul>", "</ul>", run.Findings, findingRow)
	writeSection(&body, "<h4>Causes</h4><ul>", "</ul>", describe.Causes(scenarios), s.causeRow)
	writeList("Trend", trendRemarks(run.Trend))
	writeList("Versions", describe.Versions(run))
	writeSection(&body, "<h4>Failures</h4><div>", "</div>", findFailures(groups), s.failureRow)
	writeSection(&body, scenarioTableStart, "</table>", failingFirst(scenarios), s.scenarioRow)
	writeSection(&body, "<h4>Metrics</h4><ul>", "</ul>", measuredCases(run), s.metricRow)
	writeList("Unfinished", describe.Reasons(run, results.Unfinished))
	writeList("Failed as expected", describe.Reasons(run, results.XFail))
	writeList("Skipped", describe.Skips(run))
	writeList("Warnings", describe.Warnings(run))
	writeList("Machine", machineRemarks(run))
	return body.String() + "\n"
}

// writeSection writes a row for each item between two tags, as far as the limits allow.
// Without items it writes nothing.
func writeSection[T any](body *strings.Builder, start, end string, items []T, row func(T) string) {
	if len(items) == 0 {
		return
	}
	body.WriteString(start + "\n")
	// Escaping can make a text several times as long, so the size is watched too.
	// A section may take a quarter of the room that is left.
	sizeLimit := body.Len() + (summaryBytes-body.Len())/4
	shown := 0
	for shown < min(len(items), sectionRows) && body.Len() < sizeLimit {
		body.WriteString(row(items[shown]) + "\n")
		shown++
	}
	body.WriteString(end + "\n")
	if shown < len(items) {
		fmt.Fprintf(body, "<p>… and %d more.</p>\n", len(items)-shown)
	}
}

// cell makes users' text short and safe.
func cell(text string) string {
	return escapeHTML(describe.Clip(text, cellBytes))
}

// escapeHTML escapes newlines too, since a blank line would end the block of HTML.
func escapeHTML(text string) string {
	return strings.ReplaceAll(html.EscapeString(console.Visible(text)), "\n", "&#10;")
}
