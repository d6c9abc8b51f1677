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
	name:     "shrink",
	operands: "FILE|BUNDLE",
	summary:  "Prints the smallest scenario that fails the same way.",
	examples: `
runner shrink failure.tar.gz > small.yaml
runner shrink --case 'sizes[size=8192]' --budget 10m sizes.yaml > small.yaml`,
	define: defineShrink,
}

func defineShrink(f *flagSet) func(operands []string) error {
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

	return func(operands []string) error {
		if len(operands) != 1 {
			return errors.New("shrink takes one scenario file or bundle")
		}
		var err error
		s.Budget, err = exprvalue.Duration(*budget)
		if err != nil || s.Budget <= 0 {
			return fmt.Errorf("--budget takes a duration such as 2m, not %q", *budget)
		}
		if s.Tries < 1 {
			return errors.New("--tries must be at least 1")
		}
		if err := f.parse(); err != nil {
			return err
		}
		return shrink(f, &s, operands[0])
	}
}

// shrink prints the shrunk scenario, below comments that say where it came from and how to run it.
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

	failure := failed.Failure
	comments := []string{
		fmt.Sprintf("fails with %s in %s, as %s does at %s:%d",
			failure.Code, result.Op, failed.ID, failure.File, failure.Line),
		"To see it: " + flags.rerunOfShrunk(&s.Options, result.Pinned),
	}
	var heading string
	for _, comment := range append(comments, result.Notes...) {
		heading += "# " + strings.Join(strings.Fields(console.Text(comment)), " ") + "\n"
	}
	if err := printText(heading + secret.Hide(result.Text)); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return &exit.Error{Status: exit.Interrupted}
	}
	return nil
}
