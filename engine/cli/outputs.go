package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/inputfiles"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// outputs are the reports of one command, and the record that they tell of.
type outputs struct {
	paths   report.Paths
	console console.Options
	record  *results.Run
	started time.Time
	// reads holds the files that no report replaces, and earlier the results that only finished ones replace.
	reads   *inputfiles.Set
	earlier inputfiles.Set
	// shown holds the warnings that the check has printed.
	shown []string

	// The fields below are set by open. text is the stream that the reports leave for the console.
	files *report.Files
	text  io.Writer
}

// outputs defines the flags of the reports and the console.
func (f *flagSet) outputs(reads *inputfiles.Set, verbose string) *outputs {
	o := &outputs{reads: reads, started: time.Now(), text: os.Stdout}
	o.record = &results.Run{Version: results.Version, Started: o.started.UTC(), Host: ops.Host{Runner: buildCommit()}}
	o.record.DescribeWith(f.set.Backends)
	f.StringVar(&o.paths.JSON, "json", "", "write the results as JSON to `FILE`; - is standard output, %s the shard's number")
	f.StringVar(&o.paths.JUnit, "junit", "", "write a JUnit report to `FILE`")
	f.StringVar(&o.paths.HTML, "html", "", "write a self-contained page to `FILE`")
	f.BoolVarP(&o.console.Verbose, "verbose", "v", false, verbose)
	f.BoolVarP(&o.console.Quiet, "quiet", "q", false, "print only failures and the last lines")
	return o
}

// salvage reads what it can of a command line that gave err. It reports whether that
// names reports, in which case the command goes on until it has put err into them.
func (f *flagSet) salvage(err error) (reports bool) {
	f.ParseErrorsAllowlist.UnknownFlags = true
	_ = f.ParseAll(f.args, func(flag *pflag.Flag, text string) error {
		if slices.Contains([]string{"json", "junit", "html"}, flag.Name) {
			// A file that is named twice may be the input of a misspelt flag.
			if strings.Count(strings.Join(f.args, "\x00")+"\x00", filepath.Base(text)+"\x00") > 1 {
				text = ""
			}
			reports = reports || text != ""
		}
		_ = f.Set(flag.Name, text)
		return nil
	})
	f.parsers = slices.Insert(f.parsers, 0, func() error { return err })
	return reports
}

const (
	traces    = "trace each step with its values, result and time, and show what the processes print"
	keepsLogs = "keep all that each process prints, of passing cases too, under --out"
)

// noteShard records which part of which run this is, if the run is split. flag is the value of --shard.
func (o *outputs) noteShard(part results.Shard, flag string) (err error) {
	if part.Count == 0 {
		return nil
	}
	o.record.Shards = []results.Shard{part}
	o.record.Job = shard.Job(flag, os.Getenv)
	if o.record.Build, err = buildID(); err != nil {
		return fmt.Errorf("read the runner's build id: %w", err)
	}
	return nil
}

func (o *outputs) open() (err error) {
	if o.files, err = report.Open(o.paths, os.Stdout, o.reads.Guard); err != nil {
		return err
	}
	o.files.Precious = o.earlier.Holds
	if o.files.TakesStdout() {
		o.text = os.Stderr
	}
	return nil
}

// retire replaces the reports of an earlier run, so that none stands for this one if it is killed.
func (o *outputs) retire() {
	unfinished := *o.record
	unfinished.Interrupted, unfinished.Warnings = true, []string{results.StillAtWork}
	_ = o.files.Old().Write(&unfinished) // An error shows when the real ones are written.
}

// finish ends the console and writes the reports of a command that has run cases.
func (o *outputs) finish(screen *console.Console, interrupted bool) error {
	o.record.DurationS, o.record.Interrupted = time.Since(o.started).Seconds(), interrupted
	rest := *o.record
	rest.Warnings = slices.DeleteFunc(slices.Clone(rest.Warnings), func(w string) bool { return slices.Contains(o.shown, w) })
	screen.Finish(&rest)
	return errors.Join(o.files.Write(o.record), report.GitHub(o.record, o.text))
}

// verdict gives the ending of a finished command, which met err beside its cases.
func (o *outputs) verdict(err error) error {
	switch {
	case o.record.Interrupted:
		return &exit.Error{Status: exit.Interrupted, Cause: err}
	case err != nil:
		return &exit.Error{Status: exit.Failed, Cause: err}
	}
	return o.record.Verdict()
}

// unlessInterrupted gives the error of work, or of a signal that comes first and leaves it behind.
func unlessInterrupted(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case <-ctx.Done():
		return errInterrupted
	case err := <-done:
		return err
	}
}

var errInterrupted = exit.Errorf(exit.Interrupted, "interrupted")

// stop writes each report that it can, to say that err ended the command before its cases, and gives err.
func (o *outputs) stop(err error) error {
	o.record.Stopped, o.record.DurationS = []string{err.Error()}, time.Since(o.started).Seconds()
	o.record.Interrupted = errors.Is(err, errInterrupted)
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
		writeErr := report.WriteNow(one, os.Stdout, guard, o.record)
		if writeErr != nil && writeErr.Error() != err.Error() {
			printWarnings([]string{writeErr.Error()})
		}
	}
	_ = report.GitHub(o.record, os.Stderr) // The command fails with err in any case.
	return err
}
