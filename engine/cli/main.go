// Package cli is the runner's command line. A program that adds ops or back ends
// of its own calls [Main] with them.
package cli

import (
	"fmt"
	"io/fs"
	"os"
	"slices"

	"scenariorunner/engine/internal/command/exit"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Program lists the parts of a runner.
type Program struct {
	// Ops holds every op that scenarios can use, beside the control steps.
	Ops []ops.Op
	// Suite holds the scenarios that run when no path is given. It may be nil.
	Suite fs.FS
	// Backends lists further back ends. A back end that an op declares in its Uses need not be listed.
	// A listed back end replaces any other of its name.
	Backends []*ops.Backend
}

// Main runs the command that the process's arguments name, and gives the exit
// status. Call it first thing in main: workers are this same program.
func Main(p Program) int {
	err := p.dispatch(os.Args[1:])
	if err != nil {
		printError(err)
	}
	return exit.StatusOf(err)
}

// dispatch finds the command that args name, and carries it out.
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
		choice := machine.Choice{Set: set, Version: buildCommit()}
		return worker.Serve(worker.NewContract(choice, p.Ops), args)
	case "--version":
		name = "version"
	case "help", "--help", "-h":
		if len(args) == 0 {
			return printText(overview(set))
		}
		name = args[0]
		args = []string{"--help"}
	}

	if err := p.checkFlagNames(set); err != nil {
		return err
	}
	chosen, err := findCommand(name)
	if err != nil {
		return err
	}
	return chosen.execute(newFlagSet(name, p, set, args))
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
	if err == nil {
		err = grammar.CheckInstallKeys(backends)
	}
	if err != nil {
		return nil, fmt.Errorf("this program declares its back ends wrongly: %w", err)
	}
	return machine.NewSet(backends), nil
}

// checkFlagNames refuses a back end's flag that has the name of a flag of any command.
func (p Program) checkFlagNames(set *machine.Set) error {
	for _, c := range commands {
		// Without back ends, a command defines only its own flags.
		own := newFlagSet(c.name, p, machine.NewSet(nil), nil)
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
