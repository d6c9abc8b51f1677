package cli

import (
	"fmt"
	"strings"

	"scenariorunner/engine/internal/command"
	"scenariorunner/engine/internal/command/opdocs"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/schema"
	"scenariorunner/schema/grammar"
)

var opsCommand = subcommand{
	name: "ops", operands: "[NAME]", summary: "Lists the ops, or describes one op or family.",
	examples: "runner ops\nrunner ops mem.alloc\nrunner ops kv",
	define: func(f *flagSet) func([]string) error {
		markdown := f.Bool("markdown", false, "print the whole reference as Markdown")
		return func(names []string) error {
			catalog := f.catalog()
			if *markdown {
				return printText(opdocs.Markdown(catalog))
			} else if len(names) == 0 {
				return printText(opdocs.Overview(catalog))
			}
			var pages []string
			for _, name := range names {
				before := len(pages)
				for _, op := range catalog.Ops {
					if op.Name == name || strings.HasPrefix(op.Name, name+".") {
						pages = append(pages, opdocs.Text(op))
					}
				}
				if len(pages) == before {
					return fmt.Errorf("unknown op %q%s", name, source.Suggest(name, catalog.Names()))
				}
			}
			return printText(strings.Join(pages, "\n"))
		}
	},
}

var schemaCommand = subcommand{
	name: "schema", summary: "Prints the JSON Schema of scenarios, for editors.", examples: "runner schema > " + schemaFile,
	define: func(f *flagSet) func([]string) error {
		return func([]string) error { return printText(string(schema.Whole(f.catalog()))) }
	},
}

var versionCommand = subcommand{
	name: "version", summary: "Prints the commit that the runner was built from.", examples: "runner version",
	define: func(*flagSet) func([]string) error {
		return func([]string) error {
			return printText(fmt.Sprintf("runner %s (scenario format %d)\n", buildCommit(), grammar.Version))
		}
	},
}

var doctorCommand = subcommand{
	name: "doctor", summary: "Says what this machine offers, and how to get the rest.", examples: doctorExamples,
	define: func(f *flagSet) func([]string) error {
		var o command.Options
		f.backends(&o.Choice)
		f.installs(&o.Reader, "")
		f.BoolVar(&o.Trust, "trust", false, "apply the current folder's configuration files whole")
		return func([]string) error {
			if err := f.parse(); err != nil {
				return err
			}
			ctx, stop := interruptible()
			defer stop()
			runner := o.Runner(ctx, nil)
			defer runner.Pool.Close()
			if err := printText(console.Text(runner.Machine.Doctor())); err != nil {
				return err
			}
			return command.Insist(runner.Machine, machine.Everything)
		}
	},
}
