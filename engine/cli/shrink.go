package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/secret"
)

var shrinkCommand = subcommand{
	name: "shrink", operands: "FILE|BUNDLE", summary: "Prints the smallest scenario that fails the same way.",
	examples: `
runner shrink failure.tar.gz > small.yaml
runner shrink --case 'sizes[size=8192]' --budget 10m sizes.yaml > small.yaml`,
	define: func(f *flagSet) func([]string) error {
		var s command.Shrinking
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
			return shrink(f, &s, operands[0])
		}
	},
}

func shrink(flags *flagSet, s *command.Shrinking, path string) error {
	if err := s.Open(path); err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	failed, result, err := s.Shrink(ctx)
	if err != nil {
		return err
	}
	f, heading := failed.Failure, ""
	for _, line := range append([]string{
		fmt.Sprintf("fails with %s in %s, as %s does at %s:%d", f.Code, f.Op, failed.ID, f.File, f.Line),
		"To see it: " + flags.rerunOfShrunk(&s.Options),
	}, result.Notes...) {
		heading += "# " + strings.Join(strings.Fields(console.Text(line)), " ") + "\n"
	}
	if err := printText(heading + secret.Hide(result.Text)); err != nil || ctx.Err() == nil {
		return err
	}
	return &exit.Error{Status: exit.Interrupted}
}
