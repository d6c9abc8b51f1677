package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"scenariorunner/engine/internal/readset"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/source"
	"scenariorunner/ops"
)

// outputs are the reports of one command.
type outputs struct {
	paths report.Paths
	// reads holds the files that no report replaces, and earlier the results that only finished ones replace.
	reads   *readset.Set
	earlier readset.Set

	// The fields below are set by open. text is the stream that the reports leave for the console.
	files *report.Files
	text  io.Writer
}

func (o *outputs) open() (err error) {
	o.text = os.Stdout
	if o.files, err = report.Open(o.paths, os.Stdout, o.reads.Guard); err == nil && o.files.TakesStdout() {
		o.text = os.Stderr
	}
	return err
}

// spareScenarios keeps a step from saving over a scenario that lies under out.
func spareScenarios(runner *run.Runner, out string) {
	create := runner.Create
	runner.Create = func(file ops.OutputFile) (io.WriteCloser, error) {
		path := string(file)
		if !filepath.IsAbs(path) {
			path = filepath.Join(out, path)
		}
		if readset.IsScenario(path) {
			return nil, fmt.Errorf("it would replace the scenario %s", path)
		}
		return create(file)
	}
}

// newRecord starts the results of a command, for a machine that has not been looked at.
func newRecord() *results.Run {
	return &results.Run{Version: results.Version, Started: time.Now().UTC(), Host: ops.Host{Runner: versionText()}}
}

// stop writes each report that it can, to say that err ended the command before its cases, and gives err.
// The faults explain an error that has no text of its own.
func (o *outputs) stop(record *results.Run, err error, faults *source.Faults) error {
	if ending, ok := errors.AsType[*exit](err); !ok || ending.cause != nil {
		record.Stopped = []string{err.Error()}
	} else if faults != nil {
		for _, fault := range faults.List() {
			record.Stopped = append(record.Stopped, fmt.Sprintf("%s: %s", fault.Place, fault.Message))
		}
	}
	if record.Stopped == nil {
		record.Stopped = []string{"a scenario is invalid"}
	}
	record.DurationS = time.Since(record.Started).Seconds()
	guard := func(path string) error {
		if o.earlier.Holds(path) || o.reads.Mentions(path) {
			return errors.New("the command was to read that file")
		}
		return o.reads.Guard(path)
	}
	for _, one := range []report.Paths{{JSON: o.paths.JSON}, {JUnit: o.paths.JUnit}, {HTML: o.paths.HTML}} {
		files, writeErr := report.Open(one, os.Stdout, guard)
		if writeErr == nil {
			writeErr = files.Write(record)
		}
		if writeErr != nil && writeErr.Error() != err.Error() {
			printWarnings([]string{writeErr.Error()})
		}
	}
	_ = report.GitHub(record, os.Stderr) // The command fails with err in any case.
	return err
}

// verdict gives the error that stands for the results' verdict, unless a report could not be written.
func verdict(record *results.Run, writeErr error) error {
	status, why := record.Verdict()
	switch {
	case writeErr != nil:
		return &exit{exitFailed, writeErr}
	case status == results.Passed:
		return nil
	}
	return &exit{int(status), why}
}

func printWarnings(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "runner: warning:", console.Text(warning))
	}
}
