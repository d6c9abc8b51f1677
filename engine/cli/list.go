package cli

import (
	"bufio"
	"os"

	"scenariorunner/engine/internal/command/suite"
)

var listCommand = subcommand{
	name:     "list",
	operands: "[PATH…]",
	summary:  "Prints the ids of the cases, one a line.",
	examples: "runner list --filter '^kv/'\nrunner list --shard 2/4 scenarios/",
	define:   defineList,
}

// defineList declares the flags of `runner list`, and gives the action that runs with their values.
func defineList(f *flagSet) action {
	var reader suite.Reader
	var selection suite.Selection
	f.selection(&selection)
	f.loading(&reader, addsAxis)

	return func(operands []string) error {
		if err := f.parse(); err != nil {
			return err
		}
		if err := selection.Recall(&reader); err != nil {
			return err
		}
		loaded, err := reader.Load(operands)
		printWarnings(reader.PassedOver...)
		if err != nil {
			return err
		}
		const rounds = 1
		jobs, _, err := selection.Pick(loaded, rounds)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(os.Stdout)
		for _, job := range jobs {
			printLines(out, job.Case.ID()) // Flush reports a failed write.
		}
		return out.Flush()
	}
}
