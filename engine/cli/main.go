// Package cli is the runner's command line. A program that adds ops of its own
// calls [Main] with them.
package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"scenariorunner/engine/internal/report/console"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
	standard "scenariorunner/ops/platform/backends"
)

// Program is what a runner is made of.
type Program struct {
	// Ops is all that scenarios can use, beside the control steps.
	Ops []ops.Op
	// Platform finds and opens the native libraries.
	Platform ops.Platform
	// Suite holds the scenarios that run when no path is given. It may be nil.
	Suite fs.FS
}

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitMissing     = 3
	exitInterrupted = 130
)

// exit is an error with an exit status. Without a cause, all has been said already.
type exit struct {
	status int
	cause  error
}

func (e *exit) Error() string { return fmt.Sprint(e.cause) }

func exitf(status int, format string, args ...any) error {
	return &exit{status, fmt.Errorf(format, args...)}
}

// command is one word of the command line. An error of its action that is not
// an [*exit] is a wrong call.
type command struct {
	name, operands, summary, examples string
	// define adds the command's flags, and gives its action.
	define func(p Program, flags *pflag.FlagSet) func(operands []string) error
}

func commands() []command {
	return []command{
		runCommand(),
		checkCommand(),
		listCommand(),
		reportCommand(),
		replayCommand(),
		shrinkCommand(),
		newCommand(),
		opsCommand(),
		schemaCommand(),
		doctorCommand(),
		versionCommand(),
	}
}

// Main runs the command that the process's arguments name, and gives the exit
// status. Call it first thing in main: workers are this same program.
func Main(p Program) int {
	err := p.dispatch(os.Args[1:])
	if err == nil {
		return exitOK
	}
	ending := &exit{exitUsage, err}
	if errors.As(err, &ending); ending.cause != nil {
		fmt.Fprintln(os.Stderr, "runner:", console.Text(ending.cause.Error()))
	}
	return ending.status
}

func (p Program) dispatch(args []string) error {
	if len(args) == 0 {
		printOverview(os.Stderr)
		return &exit{status: exitUsage}
	}
	name, args := args[0], args[1:]
	switch name {
	case worker.Command:
		return worker.Serve(p.workerProgram(), args)
	case "--version":
		name = "version"
	case "help", "--help", "-h":
		if len(args) == 0 {
			printOverview(os.Stdout)
			return nil
		}
		name, args = args[0], []string{"--help"}
	}
	delayFirstCollection()
	all := commands()
	i := slices.IndexFunc(all, func(c command) bool { return c.name == name })
	if i < 0 {
		names := make([]string, len(all))
		for i, c := range all {
			names[i] = c.name
		}
		return fmt.Errorf("unknown command %q%s", name, source.Suggest(name, names))
	}
	return all[i].execute(p, args)
}

func (c command) execute(p Program, args []string) error {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SortFlags, flags.Usage = false, func() {}
	action := c.define(p, flags)
	err := flags.Parse(args)
	var unknown *pflag.NotExistError
	switch {
	case errors.Is(err, pflag.ErrHelp):
		c.printHelp(flags)
		return nil
	case errors.As(err, &unknown):
		var names []string
		flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		return fmt.Errorf("%w%s", err, source.Suggest("--"+unknown.GetSpecifiedName(), names))
	case err != nil:
		return err
	case c.operands == "" && flags.NArg() > 0:
		return fmt.Errorf("%s takes no operand, but got %q", c.name, flags.Arg(0))
	}
	return action(flags.Args())
}

func (c command) printHelp(flags *pflag.FlagSet) {
	fmt.Printf("%s\n\nUsage: %s\n", c.summary, strings.TrimSpace("runner "+c.name+" "+c.operands))
	if flags.HasFlags() {
		fmt.Printf("\nFlags:\n%s", flags.FlagUsagesWrapped(100))
	}
	if c.examples != "" {
		fmt.Printf("\nExamples:\n  %s\n", strings.ReplaceAll(strings.TrimSpace(c.examples), "\n", "\n  "))
	}
}

func printOverview(w io.Writer) {
	text := "runner runs YAML scenarios against UCX, CUDA and GDRCopy.\n\nUsage: runner COMMAND [FLAGS] [OPERANDS]\n\nCommands:\n"
	for _, c := range commands() {
		text += fmt.Sprintf("  %-8s %s\n", c.name, c.summary)
	}
	_, _ = io.WriteString(w, text+`
Examples:
  runner run                    run the built-in suite
  runner new first.yaml         start a scenario of your own
  runner run -v first.yaml      run it, step by step
  runner run --help             see a command's flags

Exit status: 0 all is well, 1 a case failed, 2 a wrong call or an invalid file,
3 something required is missing or nothing ran, 130 interrupted.
`)
}

func (p Program) workerProgram() *worker.Program {
	return worker.NewProgram(buildCommit(), p.Platform, standard.Standard(p.Platform), p.Ops)
}

// commit is set by the linker.
var commit string

// buildCommit gives the commit that the program was built from, or "" if the build did not record it.
func buildCommit() string {
	const length = 12
	info, ok := debug.ReadBuildInfo()
	if commit != "" || !ok {
		return commit
	}
	revision, dirty := "", ""
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			revision = setting.Value[:min(len(setting.Value), length)]
		} else if setting.Key == "vcs.modified" && setting.Value == "true" {
			dirty = "-dirty"
		}
	}
	return revision + dirty
}
