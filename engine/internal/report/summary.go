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
	summaryRows  = 100
	sectionBytes = 150 << 10
	accountBytes = 4 << 10
	cellBytes    = 300
)

// alikeCases are those that went wrong in the same way.
type alikeCases struct {
	first *results.Case
	more  int
}

// findFailures lists the failures, and then the flaky cases.
func findFailures(groups []*describe.Group) []*alikeCases {
	var failed, flaky []*alikeCases
	known := map[describe.Kind]*alikeCases{}
	for _, g := range groups {
		for _, c := range g.Cases {
			if !describe.Failed(c) {
				continue
			}
			kind := describe.KindOf(c)
			if alike := known[kind]; alike != nil {
				alike.more++
				continue
			}
			known[kind] = &alikeCases{first: c}
			if c.Status == results.Flaky {
				flaky = append(flaky, known[kind])
			} else {
				failed = append(failed, known[kind])
			}
		}
	}
	return append(failed, flaky...)
}

func (alike *alikeCases) title() string {
	title := describe.Clip(describe.Title(alike.first), cellBytes)
	if alike.more > 0 {
		title += fmt.Sprintf(" and %d more", alike.more)
	}
	if alike.first.Emulated {
		title += " (emulated)"
	}
	return title
}

func (alike *alikeCases) text() string {
	const logLines = 10
	return describe.Clip(describe.Account(alike.first, logLines), accountBytes)
}

// summaryHTML is the run in brief. It is one block without a blank line, so that Markdown means nothing in it.
func summaryHTML(run *results.Run, groups []*describe.Group) string {
	outcome, _ := describe.Conclusion(run)
	return fmt.Sprintf("\n<h3>%s runner: %s</h3>\n", outcomeIcons[outcome], describe.Totals(run)) + summaryBody(run, groups)
}

func summaryBody(run *results.Run, groups []*describe.Group) string {
	failures := findFailures(groups)
	var b strings.Builder
	section := func(start, end string, n int, row func(i int) string) {
		if n == 0 {
			return
		}
		b.WriteString(start + "\n")
		// Escaping can make a text several times as long, so the size is watched too.
		shown := 0
		for limit := b.Len() + sectionBytes; shown < min(n, summaryRows) && b.Len() < limit; shown++ {
			b.WriteString(row(shown) + "\n")
		}
		b.WriteString(end + "\n")
		if shown < n {
			fmt.Fprintf(&b, "<p>… and %d more.</p>\n", n-shown)
		}
	}
	remarks := summaryRemarks(run)
	section("<ul>", "</ul>", len(remarks), func(i int) string { return "<li>" + cell(remarks[i]) + "</li>" })
	section("<div>", "</div>", len(failures), func(i int) string {
		alike := failures[i]
		return fmt.Sprintf("<details><summary>%s %s: %s</summary><pre>%s</pre></details>",
			outcomeIcons[alike.first.Status], escapeHTML(alike.title()), cell(describe.Verdict(alike.first)), escapeHTML(alike.text()))
	})
	groups = slices.Clone(groups)
	slices.SortStableFunc(groups, func(a, b *describe.Group) int {
		return min(b.Counts.Failed(), 1) - min(a.Counts.Failed(), 1)
	})
	section("<table><tr><th></th><th>Scenario</th><th>Cases</th><th>Emulated</th><th>Of the failed cases</th></tr>", "</table>", len(groups), func(i int) string {
		g := groups[i]
		return fmt.Sprintf("<tr><td>%s</td><td>%s</td><td>%s</td><td>%d</td><td>%s</td></tr>",
			outcomeIcons[describe.Outcome(g.Counts)], cell(g.Name), describe.Counts(g.Counts), g.Emulated, cell(g.Shared()))
	})
	var measured []*results.Case
	for i := range run.Cases {
		if len(run.Cases[i].Metrics) > 0 {
			measured = append(measured, &run.Cases[i])
		}
	}
	section("<table><tr><th>Case</th><th>Metrics</th></tr>", "</table>", len(measured), func(i int) string {
		var steps []string
		for _, line := range describe.Metrics(measured[i]) {
			steps = append(steps, cell(line))
		}
		return fmt.Sprintf("<tr><td>%s</td><td>%s</td></tr>", cell(describe.Title(measured[i])), strings.Join(steps, "<br>"))
	})
	return b.String() + "\n"
}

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

var outcomeIcons = map[results.Status]string{
	results.Pass: "✅", results.Fail: "❌", results.XPass: "❌", results.Unfinished: "⛔",
	results.Flaky: "⚠️", results.XFail: "➖", results.Skip: "➖", describe.Partial: "🟡",
}

func cell(text string) string { return escapeHTML(describe.Clip(text, cellBytes)) }

func escapeHTML(text string) string {
	return strings.ReplaceAll(html.EscapeString(console.Visible(text)), "\n", "&#10;")
}
