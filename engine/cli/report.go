package cli

import (
	"errors"

	"scenariorunner/engine/internal/exit"
	"scenariorunner/engine/internal/readset"
	"scenariorunner/engine/internal/report"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
)

var reportCommand = command{
	name: "report", operands: "RESULTS.json…", summary: "Merges the results of shards or of whole runs, and reports them again.",
	examples: `
runner report results.json --html report.html   # a page for an earlier run
runner report shard-*.json --junit report.xml   # exits 3 if a shard is missing
runner report gpu.json laptop.json --json both.json`,
	define: func(f *flagSet) func([]string) error {
		out := f.outputs(&readset.Set{}, "print every case")
		f.Lookup("json").Usage = "write the merged results as JSON to `FILE`; - is standard output"
		return out.reportAgain
	},
}

func (o *outputs) reportAgain(operands []string) error {
	if o.earlier.Add(operands...); len(operands) == 0 {
		o.paths.JSON = "" // It may be the file that was meant to be read.
		return o.stop(errors.New("report needs the files that `runner run --json` wrote"))
	}
	runs, errs := make([]*results.Run, len(operands)), make([]error, len(operands))
	for i, path := range operands {
		if path == "-" {
			path = "/dev/stdin"
		}
		runs[i], errs[i] = results.Read(path)
	}
	if err := errors.Join(errs...); err != nil {
		return o.stop(err)
	}
	merged, err := results.Merge(runs)
	if err == nil {
		err = o.open()
	}
	if err != nil {
		return o.stop(err)
	}
	// The files come first, in case the text's reader goes away.
	writeErr := o.files.Write(merged)
	screen := console.New(o.text, o.console)
	for _, c := range merged.Cases {
		screen.Case(c)
	}
	screen.Finish(merged)
	if err := errors.Join(writeErr, report.GitHub(merged, o.text)); err != nil {
		return &exit.Error{Status: exit.Failed, Cause: err}
	}
	return merged.Verdict()
}
