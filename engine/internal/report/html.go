package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// The page holds the run as JSON, and its script draws only the part that is
// looked at. Where scripts are blocked, as under Jenkins, the summary stays.
var (
	//go:embed page/page.css
	pageStyle string
	//go:embed page/dom.js
	domScript string
	//go:embed page/grid.js
	gridScript string
	//go:embed page/plot.js
	plotScript string
	//go:embed page/page.js
	pageScript string
)

const pageStart = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src '%s'; script-src '%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>runner: %s</title>
<style>%s</style>
</head>
<body>
<main id="plain">%s<p>Grids, plots and the filter need this page's script to run.</p></main>
<script id="run" type="application/json">`

const pageEnd = `</script>
<script type="module">%s</script>
</body>
</html>
`

type pageRun struct {
	Outcome   results.Status  `json:"outcome"`
	Counts    results.Summary `json:"counts"`
	Totals    string          `json:"totals"`
	Started   string          `json:"started"`
	Sharded   bool            `json:"sharded"`
	Emulation string          `json:"emulation"`
	Gaps      []string        `json:"gaps,omitempty"`
	Causes    []string        `json:"causes,omitempty"`
	Skips     []string        `json:"skips,omitempty"`
	Warnings  []string        `json:"warnings,omitempty"`
	// Machines holds the lines of each machine's record.
	Machines [][]ops.Fact `json:"machines"`
	// Texts holds what a [pageText] can refer to.
	Texts     []string        `json:"texts"`
	Scenarios []*pageScenario `json:"scenarios"`
}

type pageScenario struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Shared string `json:"shared,omitempty"`
	// Cases is how many of the page's cases, in order, are this scenario's.
	Cases int         `json:"cases"`
	Axes  []*pageAxis `json:"axes,omitempty"`
}

type pageAxis struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
	index  map[string]int
}

type pageCase struct {
	Title    string         `json:"title"`
	Status   results.Status `json:"status"`
	Emulated bool           `json:"emulated,omitempty"`
	Time     string         `json:"time"`
	// At counts from 1 in each of the scenario's axes, and is 0 or cut short where the case has no value.
	At      []int     `json:"at,omitempty"`
	Verdict *pageText `json:"verdict,omitempty"`
	// Kind is equal for failures that are alike.
	Kind int `json:"kind,omitempty"`
	// Lines each start with the digit of a [describe.Role].
	Lines   []*pageText                   `json:"lines,omitempty"`
	Metrics map[string]map[string]float64 `json:"metrics,omitempty"`
}

// pageText is an index into [pageRun.Texts], or the text itself once that list is full.
type pageText struct {
	index int
	text  string
}

func (t *pageText) MarshalJSON() ([]byte, error) {
	if t.text != "" {
		return json.Marshal(t.text)
	}
	return strconv.AppendInt(nil, int64(t.index), 10), nil
}

// pageWriter keeps each text once, as the failures of a matrix share most of their lines.
type pageWriter struct {
	run   pageRun
	texts map[string]*pageText
	kinds map[describe.Kind]int
}

func encodeHTML(run *results.Run, w io.Writer) error {
	groups := describe.Groups(run)
	script := domScript + gridScript + plotScript + pageScript
	if _, err := fmt.Fprintf(w, pageStart+`{"cases":[`, digest(pageStyle), digest(script),
		describe.Counts(run.Summary), pageStyle, summaryHTML(run, groups)); err != nil {
		return err
	}
	page := pageWriter{run: newPageRun(run), texts: map[string]*pageText{}, kinds: map[describe.Kind]int{}}
	// The encoder escapes <, so no text can end the script element.
	encoder, comma := json.NewEncoder(w), ""
	for _, g := range groups {
		scenario := &pageScenario{Name: console.Visible(g.Name), File: console.Visible(g.File), Shared: console.Visible(g.Shared()), Cases: len(g.Cases)}
		page.run.Scenarios = append(page.run.Scenarios, scenario)
		for _, c := range g.Cases {
			_, err := io.WriteString(w, comma)
			if err := cmp.Or(err, encoder.Encode(page.newCase(scenario, c))); err != nil {
				return err
			}
			comma = ","
		}
	}
	rest, err := json.Marshal(page.run)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, `],"run":%s}`+pageEnd, rest, script)
	return err
}

// digest names the one script or style that the page's security policy lets in.
func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func visible(texts []string) (escaped []string) {
	for _, text := range texts {
		escaped = append(escaped, console.Visible(text))
	}
	return escaped
}

func newPageRun(run *results.Run) pageRun {
	page := pageRun{
		Outcome: describe.RunOutcome(run), Counts: run.Summary, Totals: describe.Totals(run),
		Started: run.Started.UTC().Format(time.DateTime) + " UTC", Sharded: len(run.Shards) > 0,
		Emulation: describe.Emulation(run), Scenarios: []*pageScenario{},
		Gaps: visible(describe.Gaps(run)), Causes: visible(describe.Titles(run)), Skips: visible(describe.Skips(run)), Warnings: visible(describe.Warnings(run)),
	}
	for _, m := range run.Origins() {
		facts := append(m.Host.Facts(),
			ops.Fact{Name: "variables", Value: strings.Join(ops.Assignments(m.Host.Env), "\n")},
			ops.Fact{Name: "seed", Value: strconv.FormatUint(m.Seed, 10)})
		for i := range facts {
			facts[i].Name, facts[i].Value = console.Visible(facts[i].Name), console.Visible(facts[i].Value)
		}
		page.Machines = append(page.Machines, facts)
	}
	return page
}

func (p *pageWriter) newCase(scenario *pageScenario, c *results.Case) pageCase {
	out := pageCase{
		Title: console.Visible(describe.Title(c)), Status: c.Status, Emulated: c.Emulated, Time: describe.Duration(c.DurationS),
		At: scenario.place(c), Metrics: map[string]map[string]float64{},
	}
	if verdict := describe.Verdict(c); verdict != "" {
		out.Verdict = p.text(verdict)
	}
	if describe.Failed(c) {
		kind := describe.KindOf(c)
		out.Kind = cmp.Or(p.kinds[kind], len(p.kinds)+1)
		p.kinds[kind] = out.Kind
	}
	lines := describe.Failure(c, fileLogLines)
	for _, warning := range c.Warnings {
		lines = append(lines, describe.Line{Text: "warning: " + warning})
	}
	for _, line := range lines {
		out.Lines = append(out.Lines, p.text(strconv.Itoa(int(line.Role))+line.Text))
	}
	for step, fields := range c.FiniteMetrics() {
		figures := map[string]float64{}
		for field, value := range fields {
			figures[console.Visible(field)] = value
		}
		out.Metrics[console.Visible(step)] = figures
	}
	return out
}

func (p *pageWriter) text(text string) *pageText {
	const textLimit = 20_000
	if known := p.texts[text]; known != nil {
		return known
	}
	if len(p.texts) == textLimit {
		return &pageText{text: console.Visible(text)}
	}
	p.texts[text] = &pageText{index: len(p.run.Texts)}
	p.run.Texts = append(p.run.Texts, console.Visible(text))
	return p.texts[text]
}

// place gives a case's coordinates, and adds the axes and values that are new.
// The round and the machine are axes too, with names that no user's axis can have.
func (s *pageScenario) place(c *results.Case) []int {
	at := make([]int, len(s.Axes))
	add := func(name, value string) {
		name = console.Visible(name)
		i := slices.IndexFunc(s.Axes, func(a *pageAxis) bool { return a.Name == name })
		if i < 0 {
			i, s.Axes, at = len(s.Axes), append(s.Axes, &pageAxis{Name: name, index: map[string]int{}}), append(at, 0)
		}
		axis := s.Axes[i]
		if axis.index[value] == 0 {
			axis.Values = append(axis.Values, console.Visible(value))
			axis.index[value] = len(axis.Values)
		}
		at[i] = axis.index[value]
	}
	if c.Machine > 0 {
		add(describe.MachineAxis, strconv.Itoa(c.Machine))
	}
	for _, a := range c.Axes {
		add(a.Name, a.Value)
	}
	if c.Round > 0 {
		add("(round)", strconv.Itoa(c.Round))
	}
	return at
}
