package cli

import (
	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/lang/inputfiles"
)

var reportCommand = subcommand{
	name:     "report",
	operands: "RESULTS.json…",
	summary:  "Merges the results of shards or of whole runs, and reports them again.",
	examples: `
runner report results.json --html report.html   # a page for an earlier run
runner report shard-*.json --junit report.xml   # exits 3 if a shard is missing
runner report gpu.json laptop.json --json both.json
runner report --trend nights/*.json --html trend.html`,
	define: defineReport,
}

func defineReport(f *flagSet) action {
	merge := &command.Merge{Backends: f.set.Backends, Args: f.args}
	merge.Reports = f.reports(&inputfiles.Set{}, "print every case")
	f.Lookup("json").Usage = "write the merged results as JSON to `FILE`; - is standard output"
	f.BoolVar(&merge.Trend, "trend", false,
		"take the runs as a series in time, and report the last with what has changed")

	return func(operands []string) error {
		merge.Paths = operands
		// Only the reading catches signals. While the reports are written, a signal ends the program as usual.
		ctx, release := interruptible()
		err := merge.Read(ctx, f.parse())
		release()
		if err != nil {
			return err
		}
		return merge.Report()
	}
}
