package cli

import "scenariorunner/engine/internal/command"

var runCommand = subcommand{
	name:     "run",
	operands: "[PATH…]",
	summary:  "Checks scenarios, then runs their cases. With no path, it runs the built-in suite.",
	examples: runExamples,
	define:   defineRun,
}

func defineRun(f *flagSet) action {
	batch := &command.Batch{}
	f.selection(&batch.Selection)
	batch.LoadAndWarn = f.checking(&batch.Reader, &batch.Strict)
	f.IntVarP(&batch.Jobs, "jobs", "j", 0, "run `N` cases at once (default: what the cores and the memory allow)")
	f.IntVar(&batch.Repeat, "repeat", 1, "run each case `N` times")
	f.IntVar(&batch.Retries, "retries", 0, "try a failed case `N` more times; a pass is then flaky")
	f.BoolVar(&batch.FailFast, "fail-fast", false, "start no further case after a failure")
	f.BoolVar(&batch.FailOnSkip, "fail-on-skip", false, "exit 3 if any case is skipped")
	f.execution(&batch.Options, "failure bundles and saved buffers")
	f.StringVar(&batch.BaselineFile, "baseline", "", "fail cases whose metrics are worse than in these `RESULTS.json`")
	f.StringArrayVar(&batch.Tolerances, "tolerance", nil,
		"how much worse than the baseline a metric may be, in `PERCENT` (default 10%), or NAME=PERCENT for one")
	f.StringVar(&batch.KnownFile, "known", "", "expect the failures that this YAML `FILE` lists")
	f.BoolVar(&batch.Logs, "logs", false, logsHelp)
	batch.Reports = f.reports(&batch.Reads, stepsHelp)
	f.StringVar(&batch.Reports.Paths.Trace, "trace", "", traceHelp)
	batch.RerunCommand = func(operand, id string) string { return f.rerunOfCase(&batch.Options, operand, id) }

	return func(operands []string) error {
		ctx, release := interruptible()
		defer release()
		return batch.Run(ctx, operands, f.parse())
	}
}
