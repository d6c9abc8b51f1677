package cli

import (
	"cmp"
	"errors"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
)

var replayCommand = subcommand{
	name: "replay", operands: "BUNDLE", summary: "Runs the case of a failure bundle again, with its seed and flags.",
	examples: replayExamples,
	define: func(f *flagSet) func([]string) error {
		var o command.Options
		f.oneCase(&o)
		f.Lookup("seed").DefValue, f.Lookup("timeout").DefValue = "as recorded", "as recorded"
		f.BoolVar(&o.Logs, "logs", false, keepsLogs)
		out := f.outputs(&o.Reads, traces)
		return func(operands []string) error {
			out.reads.Add(operands...)
			if err := f.parse(); err != nil {
				return out.stop(err)
			} else if len(operands) != 1 {
				return out.stop(errors.New("replay takes one bundle: a .tar.gz that `runner run` left under --out"))
			}
			return replay(&o, out, operands[0])
		}
	},
}

func replay(o *command.Options, out *outputs, path string) error {
	ctx, stop := interruptible()
	defer stop()
	r, err := o.OpenBundle(path)
	if err == nil {
		err = out.open()
	}
	if err != nil {
		return out.stop(err)
	}
	out.retire()
	runner, record := o.Runner(ctx, r.Loader), out.record
	defer runner.Pool.Close()
	err = command.Insist(runner.Machine, run.Concerns(r.Cases[0]))
	record.Seed, record.Host = o.Seed, runner.Machine.Host(machine.Everything)
	if printLines(out.text, r.Circumstances(runner.Machine, record.Host)...); err != nil && ctx.Err() == nil {
		return out.stop(err)
	}

	screen := console.New(out.text, out.console)
	if out.console.Verbose {
		runner.Trace = screen.Trace
	}
	result, _ := runner.Case(ctx, r.Cases[0])
	result.Libraries.OmitUsual(record.Host)
	screen.Case(result)
	record.Cases = []results.Case{result}
	record.Summary.Add(result.Status)
	writeErr := out.finish(screen, ctx.Err() != nil)
	status, verdict := r.Verdict(result, record.Host)
	if printLines(out.text, verdict); status == exit.OK && writeErr == nil {
		return nil
	}
	return &exit.Error{Status: cmp.Or(status, exit.Failed), Cause: writeErr}
}
