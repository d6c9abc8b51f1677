package report

import (
	"io"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

func encodeHTML(run *results.Run, w io.Writer) error {
	groups := describe.Groups(run)
	_, err := io.WriteString(w, `<!doctype html><meta charset="utf-8"><title>runner</title>`+stepSummary(run, groups, findTroubles(groups)))
	return err
}
