// Package cli is the runner's command line. A program that adds ops or back ends
// of its own calls [Main] with them.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/command/suite"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// Program is what a runner is made of.
type Program struct {
	// Ops is all that scenarios can use, beside the control steps.
	Ops []ops.Op
	// Suite holds the scenarios that run when no path is given. It may be nil.
	Suite fs.FS
	// Backends lists further back ends. Those that the Ops declare in their Uses need not be listed.
	// A listed one replaces any other of its name.
	Backends []*ops.Backend
}

// subcommand is the first word of the command line.
type subcommand struct {
	name, operands, summary, examples string
	// define adds the command's flags, and gives its action.
	define func(f *flagSet) func(operands []string) error
}

var commands = []subcommand{
	runCommand, checkCommand, listCommand, reportCommand, replayCommand, shrinkCommand, huntCommand, exportCommand,
	newCommand, opsCommand, schemaCommand, doctorCommand, versionCommand,
}

// Main runs the command that the process's arguments name, and gives the exit
// status. Call it first thing in main: workers are this same program.
func Main(p Program) int {
	err := p.dispatch(os.Args[1:])
	if err == nil {
		return exit.OK
	}
	ending := &exit.Error{Status: exit.Usage, Cause: err}
	if invalid, ok := errors.AsType[suite.Invalid](err); ok {
		printDiagnostics(invalid.Diagnostics)
	} else if errors.As(err, &ending); ending.Cause != nil {
		fmt.Fprintln(os.Stderr, "runner:", console.Text(ending.Cause.Error()))
	}
	return ending.Status
}

func (p Program) dispatch(args []string) error {
	set, err := p.backends()
	if err != nil {
		return err
	}
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, overview(set))
		return &exit.Error{Status: exit.Usage}
	}
	name, args := args[0], args[1:]
	switch name {
	case worker.Command:
		return worker.Serve(worker.NewProgram(machine.Choice{Set: set, Version: buildCommit()}, p.Ops), args)
	case "--version":
		name = "version"
	case "help", "--help", "-h":
		if len(args) == 0 {
			return printText(overview(set))
		}
		name, args = args[0], []string{"--help"}
	}
	if err := p.checkFlagNames(set); err != nil {
		return err
	}
	var names []string
	for _, c := range commands {
		if names = append(names, c.name); c.name == name {
			return c.execute(&flagSet{FlagSet: pflag.NewFlagSet(name, pflag.ContinueOnError), Program: p, set: set, args: args})
		}
	}
	return fmt.Errorf("unknown command %q%s", name, source.Suggest(name, names))
}

// backends collects the program's back ends, and refuses a wrong declaration.
func (p Program) backends() (*machine.Set, error) {
	var backends ops.Backends
	var err error
	panicked := scenario.Guard("the declaration of an op or a back end", func() {
		backends, err = ops.CollectBackends(p.Backends, p.Ops)
	})
	if panicked != nil {
		return nil, panicked
	}
	if err != nil {
		return nil, fmt.Errorf("this program declares its back ends wrongly: %w", err)
	}
	return machine.NewSet(backends), nil
}

// checkFlagNames refuses a back end's flag that has the name of a flag of any command.
func (p Program) checkFlagNames(set *machine.Set) error {
	for _, c := range commands {
		own := &flagSet{FlagSet: pflag.NewFlagSet(c.name, pflag.ContinueOnError), Program: p, set: machine.NewSet(nil)}
		own.Bool("help", false, "")
		c.define(own)
		for _, flag := range slices.Concat(set.InstallFlags(), set.PlainFlags()) {
			if own.Lookup(flag.Name) != nil {
				return fmt.Errorf("the back end %s declares the flag --%s, which `runner %s` has already",
					set.WithFlag(flag.Name).Name, flag.Name, c.name)
			}
		}
	}
	return nil
}

func (c subcommand) execute(f *flagSet) error {
	f.SortFlags, f.Usage = false, func() {}
	action := c.define(f)
	err := f.Parse(f.args)
	f.learnCredentials()
	var unknown *pflag.NotExistError
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return printText(c.help(f))
	case errors.As(err, &unknown):
		var names []string
		f.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		err = fmt.Errorf("%w%s", err, source.Suggest("--"+unknown.GetSpecifiedName(), names))
	case err == nil && c.operands == "" && f.NArg() > 0:
		err = fmt.Errorf("%s takes no operand, but got %q", c.name, f.Arg(0))
	}
	if err != nil && !f.salvage(err) {
		return err
	}
	return cmp.Or(err, action(f.Args()))
}

func (c subcommand) help(f *flagSet) string {
	text := fmt.Sprintf("%s\n\nUsage: %s\n", c.summary, strings.TrimSpace("runner "+c.name+" "+c.operands))
	if f.HasFlags() {
		text += "\nFlags:\n" + f.FlagUsagesWrapped(100)
	}
	return text + "\nExamples:\n  " + strings.ReplaceAll(strings.TrimSpace(c.examples), "\n", "\n  ") + "\n"
}

func overview(set *machine.Set) string {
	text := "runner runs YAML scenarios against " + set.Titles() + ".\n\nUsage: runner COMMAND [FLAGS] [OPERANDS]\n\nCommands:\n"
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

// action carries out a command, once its flags have been read.
type action = func(operands []string) error
