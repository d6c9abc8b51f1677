package cli

import (
	"bufio"
	"fmt"
	"os"

	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
)

var checkCommand = subcommand{
	name: "check", operands: "[PATH…]", summary: "Finds the errors in scenarios, without running them.",
	examples: "runner check scenarios/\nrunner check --set size=3MiB first.yaml",
	define: func(f *flagSet) func([]string) error {
		var r suite.Reader
		load := f.checking(&r, new(bool))
		quiet := f.BoolP("quiet", "q", false, "print nothing if all is well")
		return func(operands []string) error {
			s, err := load(operands)
			if printWarnings(r.PassedOver...); err == nil && !*quiet {
				fmt.Printf("ok: %s, %s\n", describe.Count(len(s.Inputs), "file"), describe.Count(len(s.Cases), "case"))
			}
			return err
		}
	},
}

// checking defines the flags of a command that shows the warnings of the check, and gives its way to load.
func (f *flagSet) checking(r *suite.Reader, strict *bool) func(operands []string) (*suite.Suite, error) {
	f.loading(r, addsAxis)
	f.BoolVar(strict, "strict", false, "treat warnings as errors")
	return func(operands []string) (*suite.Suite, error) {
		s, err := r.Load(operands)
		if err != nil {
			return nil, err
		}
		for _, warning := range s.Warnings {
			warning.Message = "warning: " + warning.Message
			fmt.Fprint(os.Stderr, warning.Render(console.Text))
		}
		if *strict && len(s.Warnings) > 0 {
			return nil, fmt.Errorf("--strict: the check gave %s", describe.Count(len(s.Warnings), "warning"))
		}
		return s, nil
	}
}

var listCommand = subcommand{
	name: "list", operands: "[PATH…]", summary: "Prints the ids of the cases, one a line.",
	examples: "runner list --filter '^kv/'\nrunner list --shard 2/4 scenarios/",
	define: func(f *flagSet) func([]string) error {
		var r suite.Reader
		var s suite.Selection
		f.selection(&s)
		f.loading(&r, addsAxis)
		return func(operands []string) error {
			if err := f.parse(); err != nil {
				return err
			}
			if err := s.Recall(&r); err != nil {
				return err
			}
			loaded, err := r.Load(operands)
			if printWarnings(r.PassedOver...); err != nil {
				return err
			}
			jobs, _, err := s.Pick(loaded, 1)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(os.Stdout)
			for _, job := range jobs {
				printLines(out, job.Case.ID()) // Flush gives the error.
			}
			return out.Flush()
		}
	},
}
