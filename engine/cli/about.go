package cli

import (
	"fmt"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/opdocs"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/schema"
	"scenariorunner/schema/grammar"
)

// This file holds the commands that describe the runner and the machine.

var opsCommand = subcommand{
	name:     "ops",
	operands: "[NAME]",
	summary:  "Lists the ops, or describes an op, a family or a shared kind of argument.",
	examples: "runner ops\nrunner ops mem.alloc\nrunner ops kv\nrunner ops fill",
	define:   defineOps,
}

func defineOps(f *flagSet) action {
	markdown := f.Bool("markdown", false, "print the whole reference as Markdown")
	return func(names []string) error {
		catalog := f.catalog()
		if *markdown {
			return printText(opdocs.Markdown(catalog))
		}
		if len(names) == 0 {
			return printText(opdocs.Overview(catalog))
		}
		text, err := opdocs.Describe(catalog, names)
		if err != nil {
			return err
		}
		return printText(text)
	}
}

var schemaCommand = subcommand{
	name:     "schema",
	summary:  "Prints the JSON Schema of scenarios, for editors.",
	examples: "runner schema > " + schemaFile,
	define:   defineSchema,
}

func defineSchema(f *flagSet) action {
	return func([]string) error {
		return printText(string(schema.Whole(f.catalog())))
	}
}

var versionCommand = subcommand{
	name:     "version",
	summary:  "Prints the commit that the runner was built from.",
	examples: "runner version",
	define:   defineVersion,
}

func defineVersion(*flagSet) action {
	return func([]string) error {
		return printText(fmt.Sprintf("runner %s (scenario format %d)\n", buildCommit(), grammar.Version))
	}
}

var doctorCommand = subcommand{
	name:     "doctor",
	summary:  "Says what this machine offers, and how to get the rest.",
	examples: doctorExamples,
	define:   defineDoctor,
}

func defineDoctor(f *flagSet) action {
	var options command.Options
	f.backends(&options.Choice)
	f.installs(&options.Reader, "")
	f.BoolVar(&options.Trust, "trust", false, "apply the current folder's configuration files whole")

	return func([]string) error {
		if err := f.parse(); err != nil {
			return err
		}
		ctx, release := interruptible()
		defer release()
		runner := options.Runner(ctx, nil)
		defer runner.Pool.Close()
		if err := printText(console.Text(runner.Machine.Doctor())); err != nil {
			return err
		}
		return command.Insist(runner.Machine, machine.Everything)
	}
}
