package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/machine"
)

// subcommand is one of the runner's commands, which the first word of the command line names.
type subcommand struct {
	name     string
	operands string
	summary  string
	examples string
	// define adds the command's flags, and gives its action.
	define func(f *flagSet) action
}

// action carries out a command, once its flags have been read.
type action = func(operands []string) error

var commands = []subcommand{
	runCommand, checkCommand, listCommand, reportCommand, replayCommand, shrinkCommand, huntCommand, exportCommand,
	newCommand, opsCommand, schemaCommand, doctorCommand, versionCommand,
}

func findCommand(name string) (subcommand, error) {
	var names []string
	for _, c := range commands {
		if c.name == name {
			return c, nil
		}
		names = append(names, c.name)
	}
	return subcommand{}, fmt.Errorf("unknown command %q%s", name, source.Suggest(name, names))
}

// execute reads the command's flags, and carries it out.
func (c subcommand) execute(f *flagSet) error {
	act := c.define(f)
	err := f.Parse(f.args)
	f.learnCredentials()
	if errors.Is(err, pflag.ErrHelp) {
		return printText(c.help(f))
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		err = fmt.Errorf("%w%s", err, source.Suggest("--"+unknown.GetSpecifiedName(), f.names()))
	}
	if err == nil && c.operands == "" && f.NArg() > 0 {
		err = fmt.Errorf("%s takes no operand, but got %q", c.name, f.Arg(0))
	}
	if err == nil {
		return act(f.Args())
	}

	// CI reads the reports, so an error in the flags must get there too. The action writes them, and runs no case.
	if f.salvage(err) {
		_ = act(f.Args())
	}
	return err
}

// help gives the text of `runner COMMAND --help`.
func (c subcommand) help(f *flagSet) string {
	usage := strings.TrimSpace("runner " + c.name + " " + c.operands)
	text := fmt.Sprintf("%s\n\nUsage: %s\n", c.summary, usage)
	if f.HasFlags() {
		text += "\nFlags:\n" + f.FlagUsagesWrapped(100)
	}
	examples := strings.ReplaceAll(strings.TrimSpace(c.examples), "\n", "\n  ")
	return text + "\nExamples:\n  " + examples + "\n"
}

// overview gives the text of `runner --help`.
func overview(set *machine.Set) string {
	text := "runner runs YAML scenarios against " + set.Titles() + ".\n\n"
	text += "Usage: runner COMMAND [FLAGS] [OPERANDS]\n\nCommands:\n"
	for _, c := range commands {
		text += fmt.Sprintf("  %-8s %s\n", c.name, c.summary)
	}
	return text + `
Examples:
  runner run                    run the built-in suite
  runner new first.yaml         start a scenario of your own
  runner run -v first.yaml      run it, step by step
  runner run --help             see a command's flags

Exit status: 0 all is well, 1 a case failed, 2 a wrong call or an invalid file,
3 something required is missing or nothing ran, 130 interrupted.
`
}
