package report

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
)

// annotationLimit is how many annotations of each level GitHub shows for a step.
const annotationLimit = 10

// GitHub annotates the lines that failed and adds to the step's summary, if this is a step of GitHub Actions.
func GitHub(run *results.Run, log io.Writer) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	run = secret.Hidden(run)
	groups := describe.Groups(run)
	_, err := io.WriteString(log, annotations(run, findFailures(groups)))
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		err = errors.Join(err, appendTo(path, func(w io.Writer) error {
			_, err := io.WriteString(w, summaryHTML(run, groups))
			return err
		}))
	}
	if err != nil {
		return fmt.Errorf("report to GitHub Actions: %w", err)
	}
	return nil
}

var (
	escapeData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
	placed         = regexp.MustCompile(`(?s)^(.+?):(\d+):(\d+): (.*)`)
)

func annotations(run *results.Run, failures []*alikeCases) string {
	var b strings.Builder
	used := map[string]int{}
	for _, gap := range describe.Gaps(run) {
		if used["error"]++; used["error"] <= annotationLimit {
			fmt.Fprintf(&b, "::error title=Incomplete run::%s\n", escapeData.Replace(console.Text(gap)))
		}
	}
	for _, alike := range failures {
		level := "error"
		if alike.first.Status == results.Flaky {
			level = "warning"
		}
		if used[level]++; used[level] > annotationLimit {
			continue
		}
		file, place := alike.first.File, ""
		if f := alike.first.Decisive(); f != nil {
			file = f.File
			if f.Line > 0 {
				place = fmt.Sprintf(",line=%d,col=%d", f.Line, max(f.Column, 1))
			}
		}
		fmt.Fprintf(&b, "::%s file=%s%s,title=%s::%s\n", level, escapeProperty.Replace(console.Text(inWorkspace(file))), place,
			escapeProperty.Replace(console.Text(alike.title())), escapeData.Replace(console.Text(alike.text())))
	}
	for _, warning := range run.Warnings {
		if used["warning"]++; used["warning"] > annotationLimit {
			break
		}
		place := ""
		if m := placed.FindStringSubmatch(warning); m != nil {
			place, warning = fmt.Sprintf("file=%s,line=%s,col=%s,", escapeProperty.Replace(console.Text(inWorkspace(m[1]))), m[2], m[3]), m[4]
		}
		fmt.Fprintf(&b, "::warning %stitle=runner::%s\n", place, escapeData.Replace(console.Text(warning)))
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
