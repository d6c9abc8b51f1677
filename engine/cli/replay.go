package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"scenariorunner/engine/internal/execution"
	"scenariorunner/engine/internal/exit"
	"scenariorunner/engine/internal/exprvalue"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/ops/platform/backends"
)

var replayCommand = command{
	name: "replay", operands: "BUNDLE", summary: "Runs the case of a failure bundle again, with its seed and flags.",
	examples: backends.ReplayExamples,
	define: func(f *flagSet) func([]string) error {
		var o execution.Options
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

func replay(o *execution.Options, out *outputs, path string) error {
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
	err = execution.Insist(runner.Machine, run.Concerns(r.Cases[0]))
	record.Seed, record.Host = o.Seed, runner.Machine.Host(backends.Everything)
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

var shrinkCommand = command{
	name: "shrink", operands: "FILE|BUNDLE", summary: "Prints the smallest scenario that fails the same way.",
	examples: `
runner shrink failure.tar.gz > small.yaml
runner shrink --case 'sizes[size=8192]' --budget 10m sizes.yaml > small.yaml`,
	define: func(f *flagSet) func([]string) error {
		var s execution.Shrinking
		f.StringVar(&s.ID, "case", "", "shrink the case with this `ID` (default: the first that fails)")
		budget := f.String("budget", "2m", "search for this `DURATION` at most, once the case has failed")
		f.IntVar(&s.Tries, "tries", 20, "run the cases up to `N` times to see a failure")
		f.oneCase(&s.Options)
		f.Lookup("out").Hidden = true // Nothing is written.
		quiet := f.BoolP("quiet", "q", false, "show no progress")
		s.Tell = func(lines ...string) {
			if !*quiet {
				printLines(os.Stderr, lines...)
			}
		}
		return func(operands []string) (err error) {
			switch s.Budget, err = exprvalue.Duration(*budget); {
			case len(operands) != 1:
				return errors.New("shrink takes one scenario file or bundle")
			case err != nil || s.Budget <= 0:
				return fmt.Errorf("--budget takes a duration such as 2m, not %q", *budget)
			case s.Tries < 1:
				return errors.New("--tries must be at least 1")
			}
			if err := f.parse(); err != nil {
				return err
			}
			return shrink(&s, operands[0])
		}
	},
}

func shrink(s *execution.Shrinking, path string) error {
	if err := s.Open(path); err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	failed, result, err := s.Shrink(ctx)
	if err != nil {
		return err
	}
	words := []string{"runner", "run"}
	if s.Seed != 1 {
		words = append(words, "--seed", fmt.Sprint(s.Seed))
	}
	if words = append(words, s.FlagWords()...); s.Trust {
		words = append(words, "--trust")
	}
	f, heading := failed.Failure, ""
	for _, line := range append([]string{
		fmt.Sprintf("fails with %s in %s, as %s does at %s:%d", f.Code, f.Op, failed.ID, f.File, f.Line),
		"To see it: " + strings.Join(words, " ") + " FILE",
	}, result.Notes...) {
		heading += "# " + strings.Join(strings.Fields(console.Text(line)), " ") + "\n"
	}
	if err := printText(heading + result.Text); err != nil || ctx.Err() == nil {
		return err
	}
	return &exit.Error{Status: exit.Interrupted}
}
