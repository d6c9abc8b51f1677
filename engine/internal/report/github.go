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
	_, logErr := io.WriteString(log, annotations(run, findFailures(groups)))
	summaryErr := addToStepSummary(run, groups)
	if err := errors.Join(logErr, summaryErr); err != nil {
		return fmt.Errorf("report to GitHub Actions: %w", err)
	}
	return nil
}

func addToStepSummary(run *results.Run, groups []*describe.Group) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	return appendTo(path, func(w io.Writer) error {
		_, err := io.WriteString(w, summaryHTML(run, groups))
		return err
	})
}

// annotations gives the workflow commands for the run's gaps, its failures and its own warnings.
func annotations(run *results.Run, failures []*alikeCases) string {
	var all []annotation
	for _, gap := range describe.Gaps(run) {
		all = append(all, annotation{level: "error", title: "Incomplete run", text: gap})
	}
	for _, alike := range failures {
		all = append(all, failureAnnotation(alike))
	}
	for _, warning := range run.Warnings {
		all = append(all, warningAnnotation(warning))
	}

	var commands strings.Builder
	countByLevel := map[string]int{}
	for _, a := range all {
		countByLevel[a.level]++
		if countByLevel[a.level] <= annotationLimit {
			commands.WriteString(a.command())
		}
	}
	return commands.String()
}

// annotation is a note that GitHub shows on the run's page, and at a line of a file if it has a place.
type annotation struct {
	// level is "error" or "warning".
	level       string
	title, text string
	// file, line and column are "" where they are not known.
	file, line, column string
}

func failureAnnotation(alike *alikeCases) annotation {
	a := annotation{level: "error", title: alike.title(), text: alike.account(), file: alike.first.File}
	if alike.first.Status == results.Flaky {
		a.level = "warning"
	}
	if f := alike.first.Decisive(); f != nil {
		a.file = f.File
		if f.Line > 0 {
			a.line = fmt.Sprint(f.Line)
			a.column = fmt.Sprint(max(f.Column, 1))
		}
	}
	return a
}

// placedWarning matches an entry of [results.Run.Warnings] that has a place: file, line, column and text.
var placedWarning = regexp.MustCompile(`(?s)^(.+?):(\d+):(\d+): (.*)`)

func warningAnnotation(warning string) annotation {
	a := annotation{level: "warning", title: "runner", text: warning}
	if parts := placedWarning.FindStringSubmatch(warning); parts != nil {
		a.file = parts[1]
		a.line = parts[2]
		a.column = parts[3]
		a.text = parts[4]
	}
	return a
}

var (
	dataEscaper     = strings.NewReplacer("%", "%25", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// command spells the annotation as a line of the log.
func (a annotation) command() string {
	var properties []string
	if a.file != "" {
		properties = append(properties, "file="+propertyEscaper.Replace(console.Text(inWorkspace(a.file))))
	}
	if a.line != "" {
		properties = append(properties, "line="+a.line, "col="+a.column)
	}
	properties = append(properties, "title="+propertyEscaper.Replace(console.Text(a.title)))
	text := dataEscaper.Replace(console.Text(a.text))
	return fmt.Sprintf("::%s %s::%s\n", a.level, strings.Join(properties, ","), text)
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
