package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/reference"
	"scenariorunner/engine/internal/source"
	"scenariorunner/schema"
	"scenariorunner/schema/form"
)

func opsCommand() command {
	return command{
		name: "ops", operands: "[NAME]", summary: "Lists the ops, or describes one op or family.",
		examples: "runner ops\nrunner ops ucx.send\nrunner ops kv",
		define: func(p Program, flags *pflag.FlagSet) func([]string) error {
			markdown := flags.Bool("markdown", false, "print the whole reference as Markdown")
			return func(names []string) error {
				catalog := form.NewCatalog(p.Ops)
				if *markdown {
					return printText(reference.Markdown(catalog))
				} else if len(names) == 0 {
					return printText(reference.Overview(catalog))
				}
				var pages []string
				for _, name := range names {
					before := len(pages)
					for _, op := range catalog.Ops {
						if op.Name == name || strings.HasPrefix(op.Name, name+".") {
							pages = append(pages, reference.Text(op))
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
}

func printText(text string) error {
	_, err := os.Stdout.WriteString(text)
	return err
}

func schemaCommand() command {
	return command{
		name: "schema", summary: "Prints the JSON Schema of scenarios, for editors.", examples: "runner schema > scenario.schema.json",
		define: func(p Program, _ *pflag.FlagSet) func([]string) error {
			return func([]string) error { return printText(string(schema.Scenario(p.Ops))) }
		},
	}
}

func versionText() string { return cmp.Or(buildCommit(), "unknown commit") }

func versionCommand() command {
	return command{
		name: "version", summary: "Prints the commit that the runner was built from.", examples: "runner version",
		define: func(Program, *pflag.FlagSet) func([]string) error {
			return func([]string) error {
				return printText(fmt.Sprintf("runner %s (scenario format %d)\n", versionText(), form.Version))
			}
		},
	}
}
