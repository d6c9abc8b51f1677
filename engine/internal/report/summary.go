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
	sectionRows  = 100
	sectionBytes = 150 << 10
	accountBytes = 4 << 10
	cellBytes    = 300
	mapsPerCase  = 4
)

const (
	scenarioTableStart = "<table><tr><th></th><th>Scenario</th><th>Cases</th>" +
		"<th>Emulated</th><th>Of the failed cases</th></tr>"
	metricTableStart = "<table><tr><th>Case</th><th>Metrics</th></tr>"
)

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
	heading := fmt.Sprintf("\n<h3>%s runner: %s</h3>\n", outcomeIcons[outcome], escapeHTML(describe.Totals(run)))
	return heading + summaryBody(run, groups)
}

func summaryBody(run *results.Run, groups []*describe.Group) string {
	var body strings.Builder
	writeSection(&body, "<ul>", "</ul>", summaryRemarks(run), remarkRow)
	writeSection(&body, "<div>", "</div>", findFailures(groups), failureRow)
	writeSection(&body, scenarioTableStart, "</table>", failingFirst(groups), scenarioRow)
	writeSection(&body, metricTableStart, "</table>", measuredCases(run), metricRow)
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
	sizeLimit := body.Len() + sectionBytes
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

// summaryRemarks lists the facts about the run as a whole.
func summaryRemarks(run *results.Run) []string {
	remarks := describe.Gaps(run)
	if emulation := describe.Emulation(run); emulation != "" {
		remarks = append(remarks, "emulated: "+emulation)
	}
	for _, m := range run.Origins() {
		remarks = append(remarks, m.Host.Summary())
	}
	for _, title := range describe.Titles(run) {
		remarks = append(remarks, "cause: "+title)
	}
	remarks = append(remarks, describe.Versions(run)...)
	if run.Trend != nil {
		for _, c := range run.Trend.Cases {
			remarks = append(remarks, describe.Change(c.Change)+": "+describe.History(run.Trend, c))
		}
	}
	for _, skip := range describe.Skips(run) {
		remarks = append(remarks, "skipped: "+skip)
	}
	for _, warning := range describe.Warnings(run) {
		remarks = append(remarks, "warning: "+warning)
	}
	return remarks
}

func remarkRow(remark string) string {
	return "<li>" + cell(remark) + "</li>"
}

func failureRow(alike *alikeCases) string {
	return fmt.Sprintf("<details><summary>%s %s: %s</summary><pre>%s</pre>%s</details>",
		outcomeIcons[alike.first.Status],
		escapeHTML(alike.title()),
		cell(describe.Verdict(alike.first)),
		escapeHTML(alike.account()),
		rowMaps(alike.first))
}

// rowMaps draws the wrong rows of a case's caches in letters, which need neither a script nor a style.
func rowMaps(c *results.Case) string {
	var maps []string
	for _, f := range c.Failures() {
		if f.Rows != nil && len(maps) < mapsPerCase {
			heading := "the rows at " + cell(describe.Place(f)) + ":&#10;"
			maps = append(maps, "<pre>"+heading+escapeHTML(describe.Rows(f))+"</pre>")
		}
	}
	return strings.Join(maps, "")
}

// failingFirst moves the scenarios that have a failure to the front, where no limit cuts them off.
func failingFirst(groups []*describe.Group) []*describe.Group {
	var failing, others []*describe.Group
	for _, group := range groups {
		if group.Counts.Failed() > 0 {
			failing = append(failing, group)
		} else {
			others = append(others, group)
		}
	}
	return slices.Concat(failing, others)
}

func scenarioRow(group *describe.Group) string {
	return fmt.Sprintf("<tr><td>%s</td><td>%s</td><td>%s</td><td>%d</td><td>%s</td></tr>",
		outcomeIcons[describe.Outcome(group.Counts)],
		cell(group.Name),
		describe.Counts(group.Counts),
		group.Emulated,
		cell(group.Shared()))
}

func measuredCases(run *results.Run) []*results.Case {
	var measured []*results.Case
	for i := range run.Cases {
		if len(run.Cases[i].Metrics) > 0 {
			measured = append(measured, &run.Cases[i])
		}
	}
	return measured
}

func metricRow(c *results.Case) string {
	var steps []string
	for _, line := range describe.Metrics(c) {
		steps = append(steps, cell(line))
	}
	return fmt.Sprintf("<tr><td>%s</td><td>%s</td></tr>", cell(describe.Title(c)), strings.Join(steps, "<br>"))
}

// cell makes users' text short and safe.
func cell(text string) string {
	return escapeHTML(describe.Clip(text, cellBytes))
}

// escapeHTML escapes newlines too, since a blank line would end the block of HTML.
func escapeHTML(text string) string {
	return strings.ReplaceAll(html.EscapeString(console.Visible(text)), "\n", "&#10;")
}
