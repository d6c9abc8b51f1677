package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/readset"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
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
	out := &outputs{paths: paths, reads: &readset.Set{}}
	out.earlier.Add(operands...)
	if len(operands) == 0 {
		out.paths.JSON = "" // It may be the file that was meant to be read.
	}
	merged, err := mergeFiles(operands)
	if err == nil {
		err = out.open()
	}
	if err != nil {
		return out.stop(newRecord(), err, nil)
	}
	// The files come first, in case the text's reader goes away.
	writeErr := out.files.Write(merged)
	screen := console.New(out.text, options)
	for _, c := range merged.Cases {
		screen.Case(c)
	}
	screen.Finish(merged)
	return verdict(merged, errors.Join(writeErr, report.GitHub(merged, out.text)))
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
