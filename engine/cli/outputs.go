package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"scenariorunner/engine/internal/readset"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/suite"
	"scenariorunner/ops"
)

// outputs are the reports of one command, and the record that they tell of.
type outputs struct {
	paths   report.Paths
	console console.Options
	record  *results.Run
	started time.Time
	// reads holds the files that no report replaces, and earlier the results that only finished ones replace.
	reads   *readset.Set
	earlier readset.Set

	// The fields below are set by open. text is the stream that the reports leave for the console.
	files *report.Files
	text  io.Writer
}

// outputs defines the flags of the reports and the console.
func (f *flagSet) outputs(reads *readset.Set, verbose string) *outputs {
	o := &outputs{reads: reads, started: time.Now(), text: os.Stdout}
	o.record = &results.Run{Version: results.Version, Started: o.started.UTC(), Host: ops.Host{Runner: buildCommit()}}
	f.StringVar(&o.paths.JSON, "json", "", "write the results as JSON to `FILE`; - is standard output, %s the shard's number")
	f.StringVar(&o.paths.JUnit, "junit", "", "write a JUnit report to `FILE`")
	f.StringVar(&o.paths.HTML, "html", "", "write a self-contained page to `FILE`")
	f.BoolVarP(&o.console.Verbose, "verbose", "v", false, verbose)
	f.BoolVarP(&o.console.Quiet, "quiet", "q", false, "print only failures and the last lines")
	return o
}

const traces = "trace each step with its values, result and time"

func (o *outputs) open() (err error) {
	if o.files, err = report.Open(o.paths, os.Stdout, o.reads.Guard); err == nil && o.files.TakesStdout() {
		o.text = os.Stderr
	}
	return err
}

// finish ends the console and writes the reports of a command that has run cases.
func (o *outputs) finish(screen *console.Console, interrupted bool) error {
	o.record.DurationS, o.record.Interrupted = time.Since(o.started).Seconds(), interrupted
	screen.Finish(o.record)
	return errors.Join(o.files.Write(o.record), report.GitHub(o.record, o.text))
}

// stop writes each report that it can, to say that err ended the command before its cases, and gives err.
func (o *outputs) stop(err error) error {
	o.record.Stopped, o.record.DurationS = []string{err.Error()}, time.Since(o.started).Seconds()
	if invalid, ok := errors.AsType[suite.Invalid](err); ok {
		o.record.Stopped = suite.Placed(invalid.List())
	}
	guard := func(path string) error {
		if o.earlier.Holds(path) || o.reads.Mentions(path) {
			return errors.New("the command was to read that file")
		}
		return o.reads.Guard(path)
	}
	for _, one := range []report.Paths{{JSON: o.paths.JSON}, {JUnit: o.paths.JUnit}, {HTML: o.paths.HTML}} {
		files, writeErr := report.Open(one, os.Stdout, guard)
		if writeErr == nil {
			writeErr = files.Write(o.record)
		}
		if writeErr != nil && writeErr.Error() != err.Error() {
			printWarnings([]string{writeErr.Error()})
		}
	}
	_ = report.GitHub(o.record, os.Stderr) // The command fails with err in any case.
	return err
}

func printText(text string) error {
	_, err := os.Stdout.WriteString(text)
	return err
}

// printLines keeps each of a stranger's texts to its own line.
func printLines(w io.Writer, lines ...string) {
	for _, line := range lines {
		_, _ = fmt.Fprintln(w, strings.ReplaceAll(console.Text(line), "\n", `\n`))
	}
}

func printWarnings(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "runner: warning:", console.Text(warning))
	}
}

func printDiagnostics(diagnostics *source.Faults) {
	var text strings.Builder
	for _, diagnostic := range diagnostics.List() {
		text.WriteString(diagnostic.Render(console.Text))
	}
	if diagnostics.Partial() {
		text.WriteString("There may be more errors: mend these first.\n")
	}
	fmt.Fprint(os.Stderr, text.String())
}
