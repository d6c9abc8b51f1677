package report

import (
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

// GitHub shows ten annotations of each level for a step, and drops a summary above 1 MiB.
const (
	annotationLimit = 10
	summaryRows     = 50
	troubleBytes    = 4 << 10
	cellBytes       = 300
)

// GitHub annotates the lines that failed and adds to the step's summary, if this is a step of GitHub Actions.
func GitHub(run *results.Run, log io.Writer) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	groups := describe.Groups(run)
	troubles := findTroubles(groups)
	_, err := io.WriteString(log, annotations(run, troubles))
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		err = errors.Join(err, appendTo(path, func(w io.Writer) error {
			_, err := io.WriteString(w, stepSummary(run, groups, troubles))
			return err
		}))
	}
	if err != nil {
		return fmt.Errorf("report to GitHub Actions: %w", err)
	}
	return nil
}

// trouble is the cases of one scenario that went wrong in the same way.
type trouble struct {
	first *results.Case
	more  int
}

// findTroubles lists the failures, and then the flaky cases.
func findTroubles(groups []*describe.Group) []*trouble {
	var failed, flaky []*trouble
	known := map[describe.Kind]*trouble{}
	for _, g := range groups {
		for _, c := range g.Cases {
			if !describe.Troubled(c) {
				continue
			}
			kind := describe.KindOf(c)
			if t := known[kind]; t != nil {
				t.more++
				continue
			}
			known[kind] = &trouble{first: c}
			if c.Status == results.Flaky {
				flaky = append(flaky, known[kind])
			} else {
				failed = append(failed, known[kind])
			}
		}
	}
	return append(failed, flaky...)
}

func (t *trouble) title() string {
	title := describe.Clip(describe.Title(t.first), cellBytes)
	if t.more > 0 {
		title += fmt.Sprintf(" and %d more", t.more)
	}
	if t.first.Emulated {
		title += " (emulated)"
	}
	return title
}

func (t *trouble) text() string {
	const logLines = 10
	text := describe.FailureText(t.first, logLines)
	if t.first.Status != results.Fail || t.first.Failure == nil {
		text = strings.TrimSpace(describe.Verdict(t.first) + "\n" + text)
	}
	return describe.Clip(text, troubleBytes)
}

var (
	escapeData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func annotations(run *results.Run, troubles []*trouble) string {
	var b strings.Builder
	used := map[string]int{}
	for _, gap := range describe.Gaps(run) {
		used["error"]++
		fmt.Fprintf(&b, "::error title=Incomplete run::%s\n", gap)
	}
	for _, t := range troubles {
		level := "error"
		if t.first.Status == results.Flaky {
			level = "warning"
		}
		if used[level]++; used[level] > annotationLimit {
			continue
		}
		file, place := t.first.File, ""
		if f := t.first.Failure; f != nil {
			file = f.File
			if f.Line > 0 {
				place = fmt.Sprintf(",line=%d,col=%d", f.Line, max(f.Column, 1))
			}
		}
		fmt.Fprintf(&b, "::%s file=%s%s,title=%s::%s\n", level, escapeProperty.Replace(console.Text(inWorkspace(file))), place,
			escapeProperty.Replace(console.Text(t.title())), escapeData.Replace(console.Text(t.text())))
	}
	return b.String()
}

// inWorkspace spells a path from the repository's root, where GitHub looks for it.
func inWorkspace(file string) string {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return file
	}
	relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute)
	if err != nil || !filepath.IsLocal(relative) {
		return file
	}
	return relative
}

// stepSummary is one block of HTML without a blank line, in which Markdown means nothing.
func stepSummary(run *results.Run, groups []*describe.Group, troubles []*trouble) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n<h3>%s runner: %s</h3>\n", outcomeIcons[describe.RunOutcome(run)], describe.Totals(run))
	section := func(start, end string, n int, row func(i int) string) {
		if n == 0 {
			return
		}
		b.WriteString(start + "\n")
		// Escaping can make a text several times as long, so the size is watched too.
		shown := 0
		for limit := b.Len() + 150<<10; shown < min(n, summaryRows) && b.Len() < limit; shown++ {
			b.WriteString(row(shown) + "\n")
		}
		b.WriteString(end + "\n")
		if shown < n {
			fmt.Fprintf(&b, "<p>… and %d more.</p>\n", n-shown)
		}
	}
	remarks := summaryRemarks(run)
	section("<ul>", "</ul>", len(remarks), func(i int) string { return "<li>" + cell(remarks[i]) + "</li>" })
	section("<div>", "</div>", len(troubles), func(i int) string {
		t := troubles[i]
		return fmt.Sprintf("<details><summary>%s %s: %s</summary><pre>%s</pre></details>",
			outcomeIcons[t.first.Status], escapeHTML(t.title()), cell(describe.Verdict(t.first)), escapeHTML(t.text()))
	})
	groups = slices.Clone(groups)
	slices.SortStableFunc(groups, func(a, b *describe.Group) int {
		return min(b.Counts.Fail+b.Counts.XPass, 1) - min(a.Counts.Fail+a.Counts.XPass, 1)
	})
	section("<table><tr><th></th><th>Scenario</th><th>Cases</th><th>Emulated</th><th>Failed cases</th></tr>", "</table>", len(groups), func(i int) string {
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
		remarks = append(remarks, describe.BackEnds(m.Host))
	}
	for _, skip := range describe.Skips(run) {
		remarks = append(remarks, "skipped "+describe.Count(skip.Cases, "case")+": "+skip.Text)
	}
	for _, warning := range describe.Warnings(run) {
		remarks = append(remarks, "warning: "+warning.String())
	}
	return remarks
}

var outcomeIcons = map[results.Status]string{
	results.Pass: "✅", results.Fail: "❌", results.XPass: "❌", results.Unfinished: "⛔",
	results.Flaky: "⚠️", results.XFail: "➖", results.Skip: "➖",
}

func cell(text string) string { return escapeHTML(describe.Clip(text, cellBytes)) }

func escapeHTML(text string) string {
	return strings.ReplaceAll(html.EscapeString(console.Visible(text)), "\n", "&#10;")
}
