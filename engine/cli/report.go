package cli

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
)

func reportCommand() command {
	return command{
		name: "report", operands: "RESULTS.json…", summary: "Merges the results of shards or of whole runs, and reports them again.",
		examples: `
runner report results.json --html report.html   # a page for an earlier run
runner report shard-*.json --junit report.xml   # exits 3 if a shard is missing
runner report gpu.json laptop.json --json both.json`,
		define: func(_ Program, flags *pflag.FlagSet) func([]string) error {
			var paths report.Paths
			var options console.Options
			defineReports(flags, &paths)
			flags.Lookup("json").Usage = "write the merged results as JSON to `FILE`; - is standard output"
			flags.BoolVarP(&options.Verbose, "verbose", "v", false, "print every case")
			flags.BoolVarP(&options.Quiet, "quiet", "q", false, "print only failures and the last lines")
			return func(operands []string) error { return reportAgain(operands, paths, options) }
		},
	}
}

func reportAgain(operands []string, paths report.Paths, options console.Options) error {
	merged, err := mergeFiles(operands)
	if err != nil {
		return err
	}
	files, text, err := openReports(paths)
	if err != nil {
		return err
	}
	// The files come first, in case the text's reader goes away.
	writeErr := files.Write(merged)
	screen := console.New(text, options)
	for _, c := range merged.Cases {
		screen.Case(c)
	}
	screen.Finish(merged)
	writeErr = errors.Join(writeErr, report.GitHub(merged, text))

	switch summary := merged.Summary; {
	case writeErr != nil || summary.Failed() > 0:
		return &exit{exitFailed, writeErr}
	case len(merged.MissingShards()) > 0:
		return exitf(exitMissing, "the results lack %s", describe.Count(len(merged.MissingShards()), "shard"))
	case merged.Interrupted || summary.Unfinished > 0:
		return exitf(exitMissing, "the results are of a run that did not finish")
	case summary.Skip == summary.Total():
		return exitf(exitMissing, "no case ran")
	default:
		return nil
	}
}

// openReports gives the reports to write, and the stream that they leave for the console's text.
func openReports(paths report.Paths) (*report.Files, io.Writer, error) {
	files, err := report.Open(paths, os.Stdout)
	if err == nil && files.TakesStdout() {
		return files, os.Stderr, nil
	}
	return files, os.Stdout, err
}

func mergeFiles(paths []string) (*results.Run, error) {
	if len(paths) == 0 {
		return nil, errors.New("report needs the files that `runner run --json` wrote")
	}
	runs, errs := make([]*results.Run, len(paths)), make([]error, len(paths))
	for i, path := range paths {
		if path == "-" {
			path = "/dev/stdin"
		}
		runs[i], errs[i] = results.Read(path)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return results.Merge(runs)
}
