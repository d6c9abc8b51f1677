package cli

import (
	"fmt"
	"os"

	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/report/describe"
)

var checkCommand = subcommand{
	name:     "check",
	operands: "[PATH…]",
	summary:  "Finds the errors in scenarios, without running them.",
	examples: "runner check scenarios/\nrunner check --set size=3MiB first.yaml",
	define:   defineCheck,
}

func defineCheck(f *flagSet) action {
	var reader suite.Reader
	var strict bool
	loadAndWarn := f.checking(&reader, &strict)
	quiet := f.BoolP("quiet", "q", false, "print nothing if all is well")

	return func(operands []string) error {
		loaded, err := loadAndWarn(operands)
		printWarnings(reader.PassedOver...)
		if err != nil {
			return err
		}
		if !*quiet {
			files := describe.Count(len(loaded.Inputs), "file")
			cases := describe.Count(len(loaded.Cases), "case")
			fmt.Printf("ok: %s, %s\n", files, cases)
		}
		return nil
	}
}

// checking defines the flags of a command that shows the check's warnings.
// It gives the function that loads the scenarios and prints those warnings.
func (f *flagSet) checking(r *suite.Reader, strict *bool) func(operands []string) (*suite.Suite, error) {
	f.loading(r, addsAxis)
	f.BoolVar(strict, "strict", false, "treat warnings as errors")

	return func(operands []string) (*suite.Suite, error) {
		loaded, err := r.Load(operands)
		if err != nil {
			return nil, err
		}
		for _, warning := range loaded.Warnings {
			warning.Message = "warning: " + warning.Message
			fmt.Fprint(os.Stderr, warning.Render(console.Text))
		}
		if *strict && len(loaded.Warnings) > 0 {
			return nil, fmt.Errorf("--strict: the check gave %s", describe.Count(len(loaded.Warnings), "warning"))
		}
		return loaded, nil
	}
}
