// Package page writes the HTML report: one file that holds the run as JSON, and
// a script that draws only the part that is looked at.
package page

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

var (
	//go:embed page.css
	style string
	//go:embed script
	scripts embed.FS
)

// scriptOrder puts each file after those that it uses as it loads. Together they are one module.
var scriptOrder = []string{"dom", "axes", "run", "filter", "traits", "account", "grid", "chart", "metrics", "trend", "findings", "sections", "main"}

const start = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src '%[1]s'; script-src '%[2]s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[3]s · runner</title>
<style>%[4]s</style>
</head>
<body>
<main id="plain"><h1>%[3]s</h1>%[5]s<p>Grids, plots and the filter need this page's script to run.</p></main>
<script id="run" type="application/json">{"cases":[`

const end = `],"run":%s}</script>
<script type="module">%s</script>
</body>
</html>
`

// Write writes the page of a run with these groups. summary is the HTML that stays where scripts are blocked, as under Jenkins.
func Write(w io.Writer, run *results.Run, groups []*describe.Group, summary string) error {
	var script strings.Builder
	for _, name := range scriptOrder {
		text, err := scripts.ReadFile("script/" + name + ".js")
		if err != nil {
			return err
		}
		script.Write(text)
	}
	data := newRunData(run)
	if _, err := fmt.Fprintf(w, start, digest(style), digest(script.String()), data.Headline, style, summary); err != nil {
		return err
	}
	// The encoder escapes <, so no text can end the script element.
	encoder, comma, cases := json.NewEncoder(w), "", newCaseWriter()
	for _, g := range groups {
		if run.Hunt != nil && g.File == "" && g.Counts.Pass == len(g.Cases) {
			continue // This stands for the search, which the header tells of.
		}
		scenario := &scenarioData{Name: visible(g.Name), File: visible(g.File), Cases: len(g.Cases)}
		data.Scenarios = append(data.Scenarios, scenario)
		for _, c := range g.Cases {
			_, err := io.WriteString(w, comma)
			if err := cmp.Or(err, encoder.Encode(cases.newCase(scenario, c))); err != nil {
				return err
			}
			comma = ","
		}
	}
	data.Shared = cases.shared
	rest, err := json.Marshal(data)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, end, rest, script.String())
	return err
}

// digest names the one script or style that the page's security policy lets in.
func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
