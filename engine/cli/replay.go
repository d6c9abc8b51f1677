package cli

import (
	"errors"

	"scenariorunner/engine/internal/command"
)

var replayCommand = subcommand{
	name:     "replay",
	operands: "BUNDLE",
	summary:  "Runs the case of a failure bundle again, with its seed and flags.",
	examples: replayExamples,
	define:   defineReplay,
}

func defineReplay(f *flagSet) action {
	var options command.Options
	f.oneCase(&options)
	f.Lookup("seed").DefValue = "as recorded"
	f.Lookup("timeout").DefValue = "as recorded"
	f.BoolVar(&options.Logs, "logs", false, logsHelp)
	reports := f.reports(&options.Reads, stepsHelp)
	f.StringVar(&reports.Paths.Trace, "trace", "", traceHelp)

	return func(operands []string) error {
		options.Reads.Add(operands...)
		if err := f.parse(); err != nil {
			return reports.Stop(err)
		}
		if len(operands) != 1 {
			return reports.Stop(errors.New("replay takes one bundle: a .tar.gz that `runner run` left under --out"))
		}
		ctx, release := interruptible()
		defer release()
		return options.ReplayBundle(ctx, operands[0], reports)
	}
}
