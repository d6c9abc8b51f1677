// Package page writes the HTML report. The report is one file that holds the run as JSON,
// and a script that draws only the part that is looked at.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/report/page/lanes"
	"scenariorunner/engine/internal/results"
)

var (
	//go:embed page.css
	pageStyle string
	style     = pageStyle + lanes.Style
	//go:embed script
	scripts embed.FS
)

// scriptOrder puts each file after the files that it uses as it loads. Together they are one module.
var scriptOrder = []string{
	"dom", "axes", "run", "widgets", "focus", "casetext", "filter", "traits", "rowmap", "timeline", "account",
	"grid", "dotmap", "chart", "figures", "metrics", "trend", "series", "findings", "causes", "versions", "sections",
	"header", "main",
}

// pageStart takes the digests of the style and of the script, the headline, the style, the summary
// and the outcome. It ends inside the list of cases, which are written one at a time.
const pageStart = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src '%[1]s'; script-src '%[2]s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[3]s · runner</title>
<style>%[4]s</style>
</head>
<body>
<main id="plain"><h1 class="%[6]s">%[3]s</h1>%[5]s
<p>Grids, plots and the filter need this page's script to run.</p></main>
<script id="run" type="application/json">{"cases":[`

// pageEnd takes the [runData], the timelines and the script.
const pageEnd = `],"run":%s}</script>
%s
<script type="module">%s</script>
</body>
</html>
`

// Write writes the page of a run with these groups.
// summary is the HTML that stays where scripts are blocked, as under Jenkins.
func Write(w io.Writer, run *results.Run, groups []*describe.Group, summary string) error {
	script, err := joinScripts()
	if err != nil {
		return err
	}
	sizes := describe.SizesOf(run)
	data := newRunData(run, sizes)
	_, err = fmt.Fprintf(w, pageStart, digest(style), digest(script), data.Headline, style, summary, data.Outcome)
	if err != nil {
		return err
	}

	// The run comes after its cases, since writing them collects the axes and the shared values.
	// encoding/json escapes <, so no text can end the script element.
	cases := newCaseWriter(w, run, sizes)
	for _, group := range groups {
		if group.IsHuntPlaceholder(run) {
			continue
		}
		scenario, err := cases.writeGroup(group)
		if err != nil {
			return err
		}
		data.Scenarios = append(data.Scenarios, scenario)
	}
	data.Shared = cases.shared.values
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, pageEnd, encoded, cases.timelines.markup(), script)
	return err
}

func joinScripts() (string, error) {
	var script strings.Builder
	for _, name := range scriptOrder {
		text, err := scripts.ReadFile("script/" + name + ".js")
		if err != nil {
			return "", err
		}
		script.Write(text)
	}
	return script.String(), nil
}

// digest names the only script or style that the page's security policy lets in.
func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
