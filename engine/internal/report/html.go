package report

import (
	"fmt"
	"io"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/report/page"
	"scenariorunner/engine/internal/results"
)

func encodeHTML(run *results.Run, w io.Writer) error {
	groups := describe.Groups(run)
	return page.Write(w, run, groups, fmt.Sprintf("<p>%s</p>\n%s", describe.Totals(run), summaryBody(run, groups)))
}
