package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/inputfiles"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/tracefile"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/ops"
)

// Reports are the report files and the console of one command, and the record that they show.
// A command calls [Reports.Withdraw] before it reads its input, and [Reports.Start] once that is known to be good.
// It ends with [Reports.Finish], or with [Reports.Stop] if it cannot run its cases.
type Reports struct {
	Paths   report.Paths
	Console console.Options
	Record  *results.Run
	// Reads holds the command's input files, which no report replaces.
	Reads *inputfiles.Set
	// Warn prints warnings on standard error.
	Warn func(warnings ...string)
	// PrintLines prints texts that may hold anything, each on a line of its own.
	PrintLines func(w io.Writer, lines ...string)

	started time.Time
	// earlier holds the results that the command reads. Only the report of a finished run replaces them.
	earlier inputfiles.Set
	// warned holds the warnings that have been printed, which the console does not repeat.
	warned []string
	// withdrawn holds the old reports that Withdraw has replaced, still open, by path.
	withdrawn map[string]*os.File

	// The fields below are set by Start. text is the stream that the reports leave free for the console.
	files *report.Files
	text  io.Writer
}

// NewReports starts the record of a command. version is the runner's.
func NewReports(version string, backends ops.Backends) *Reports {
	started := time.Now()
	record := &results.Run{Version: results.Version, Started: started.UTC()}
	record.Host = ops.Host{Runner: version, Record: backends.BlankRecord()}
	record.DescribeWith(backends)
	return &Reports{Record: record, started: started, text: os.Stdout}
}

// filePaths gives the paths of the report files, so that the caller can change them.
func (r *Reports) filePaths() []*string {
	return []*string{&r.Paths.JSON, &r.Paths.JUnit, &r.Paths.HTML, &r.Paths.Trace}
}

// eachReport gives one [report.Paths] for each format, with only that format's path set.
// Writing the reports one by one keeps a bad path from stopping the other reports.
func (r *Reports) eachReport() []report.Paths {
	return []report.Paths{{JSON: r.Paths.JSON}, {JUnit: r.Paths.JUnit}, {HTML: r.Paths.HTML}, {Trace: r.Paths.Trace}}
}

// NumberPaths puts the shard's number in the place of %s, in the reports' paths and in further paths.
// flag is the value of --shard.
func (r *Reports) NumberPaths(part results.Shard, flag string, further ...*string) {
	invalidShard := strings.TrimSpace(flag) != "" && part.Count == 0
	for _, path := range append(r.filePaths(), further...) {
		if invalidShard && strings.Contains(*path, "%s") {
			*path = "" // Any number would be another shard's.
		}
		*path = shard.Path(*path, part)
	}
}

// NoteShard records which part of which run this is, if the run is split. flag is the value of --shard.
func (r *Reports) NoteShard(part results.Shard, flag string) error {
	if part.Count == 0 {
		return nil
	}
	r.Record.Shards = []results.Shard{part}
	r.Record.Job = shard.Job(flag, os.Getenv)
	build, err := buildID(r.Record.Host.Runner)
	if err != nil {
		return fmt.Errorf("read the runner's build id: %w", err)
	}
	r.Record.Build = build
	return nil
}

// Start checks that the reports can be written. In case the runner is killed, it also replaces any files at their
// paths with reports of an unfinished run. These have more than those of [Reports.Withdraw]: the record as it is now.
func (r *Reports) Start() error {
	r.closeWithdrawn()
	files, err := report.Open(r.Paths, os.Stdout, r.Reads.Guard)
	if err != nil {
		return err
	}
	files.Precious = r.earlier.Holds
	r.files = files
	if r.Paths.Trace != "" {
		files.Steps, err = tracefile.NewSpool(r.started)
		if err != nil {
			return err
		}
	}
	if files.TakesStdout() {
		r.text = os.Stderr
	}

	_ = files.Old().Write(r.unfinished()) // An error shows when the real reports are written.
	return nil
}

// Screen starts the console.
func (r *Reports) Screen() *console.Console {
	return console.New(r.text, r.Console)
}

// watch has a runner's steps go to the trace, and under -v to the console.
func (r *Reports) watch(runner *run.Runner, screen *console.Console) {
	runner.Trace = r.files.Steps
	if r.Console.Verbose {
		runner.Verbose = screen
	}
}

// Finish completes the record, ends the console and writes the reports. The run counts as interrupted if ctx has ended.
func (r *Reports) Finish(ctx context.Context, screen *console.Console) error {
	r.Record.DurationS = time.Since(r.started).Seconds()
	r.Record.Interrupted = ctx.Err() != nil

	shown := *r.Record
	shown.Warnings = slices.DeleteFunc(slices.Clone(shown.Warnings), func(warning string) bool {
		return slices.Contains(r.warned, warning)
	})
	screen.Finish(&shown)

	filesErr := r.files.Write(r.Record)
	gitHubErr := report.GitHub(r.Record, r.text)
	return errors.Join(filesErr, gitHubErr)
}

// Verdict gives the exit status of a finished command, as an error. err is any error that it met beside its cases.
func (r *Reports) Verdict(err error) error {
	switch {
	case r.Record.Interrupted:
		return &exit.Error{Status: exit.Interrupted, Cause: err}
	case err != nil:
		return &exit.Error{Status: exit.Failed, Cause: err}
	}
	return r.Record.Verdict()
}

// Stop writes each report that it can, to say that err ended the command before its cases, and gives err.
func (r *Reports) Stop(err error) error {
	r.Record.DurationS = time.Since(r.started).Seconds()
	r.Record.Interrupted = errors.Is(err, ErrInterrupted)
	r.Record.Stopped = []string{err.Error()}
	if invalid, ok := errors.AsType[suite.Invalid](err); ok {
		r.Record.Stopped = suite.Placed(invalid.List())
	}

	r.closeWithdrawn()
	for _, path := range r.eachReport() {
		writeErr := report.WriteNow(path, os.Stdout, r.guardUnread, r.Record)
		if writeErr != nil && writeErr.Error() != err.Error() {
			r.Warn(writeErr.Error())
		}
	}
	_ = report.GitHub(r.Record, os.Stderr) // The command fails with err in any case.
	return err
}

// guardUnread refuses a report's path that names an input, even an input that the command has not read yet.
func (r *Reports) guardUnread(path string) error {
	if r.earlier.Holds(path) || r.Reads.Mentions(path) {
		return errors.New("the command was to read that file")
	}
	return r.Reads.Guard(path)
}
