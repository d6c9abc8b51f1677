package report

import (
	"fmt"
	"io"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/report/page"
	"scenariorunner/engine/internal/results"
)

// encodeHTML writes the page. A browser that blocks scripts shows the same summary as GitHub Actions.
func encodeHTML(run *results.Run, w io.Writer) error {
	groups := describe.Groups(run)
	summary := fmt.Sprintf("<p>%s</p>\n%s", escapeHTML(describe.InFull.Totals(run)), summaryBody(run, groups))
	return page.Write(w, run, groups, summary)
}
