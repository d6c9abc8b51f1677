// Package proc holds the ops that run a user's own programs.
package proc

import (
	"regexp"
	"strings"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/install"
)

// Ops gives the family's ops.
func Ops() []ops.Op { return []ops.Op{runOp, waitOp, fileOp} }

type runArgs struct {
	Command []string                   `arg:"command" is:"path,program" trust:"runs a program" help:"The program and its arguments. No shell reads them. A bundle carries each word that is the relative name of a file, unless that is hidden."`
	Env     ops.Opt[map[string]string] `arg:"env" help:"Variables, over those of the step's process."`
	Wait    bool                       `arg:"wait" default:"true" is:"waits" help:"Waits for it to end."`
	Ready   ops.Opt[string]            `arg:"ready" help:"A regular expression to wait for in its output. ^ and $ match at each line."`
	Exit    ops.Opt[int64]             `arg:"exit" max:"255" help:"The status that it must exit with. The default is 0. With wait: false, the end of the case waits for a status that is given."`
	Files   ops.Opt[[]string]          `arg:"files" is:"path,needed" help:"Further files that it needs, for a bundle to carry."`
}

// Ending holds a program's output and its exit status.
type Ending struct {
	Output string         `result:"output" cutif:"truncated" help:"What it has printed, on standard output and error."`
	Exit   ops.Opt[int64] `result:"exit" help:"Its exit status, if the step waited for that."`

	Tail      string `result:"tail" help:"The last 64 KiB of output."`
	Truncated bool   `result:"truncated" help:"Whether it printed more than 1 MiB. Reading output is then an error."`
}

type runResult struct {
	Self  ops.Ref[*childProgram] `result:"self" help:"The program."`
	Match []string               `result:"match" help:"The groups of ready, the first as match[0]."`
	Ending
}

var runOp = &ops.Spec[runArgs, runResult]{
	Name: "proc.run",
	Help: "Runs a program, in the scenario's folder.",
	Notes: "Another exit status is `mismatch`, and a signal or a sanitizer's report is `crash`, " +
		"also if no step waited for it. " +
		"It is killed, with all its descendants, when the case or the round ends.",
	Traits: func(a runArgs) ops.Traits {
		if a.Wait {
			return ops.Traits{}
		}
		return ops.Traits{Omits: []string{"exit"}}
	},
	StartsProgram: true,
	Check:         runArgs.check,
	Parts:         []ops.Handler{startPart},
	Coordinate: func(co ops.Coordinator, a runArgs) (runResult, error) {
		folder, err := ops.FilesOf(co).Folder()
		if err != nil {
			return runResult{}, err
		}
		return startPart.Call(co, "", startArgs{Run: a, Folder: folder})
	},
}

func (a runArgs) check() error {
	if len(a.Command) == 0 || a.Command[0] == "" {
		return ops.Mistakef("command", "the command needs a program")
	}
	for name := range a.Env.Value {
		if name == "" || strings.Contains(name, "=") {
			return ops.Mistakef("env", "%q cannot be set as a variable", name)
		}
	}
	_, err := a.readyPattern()
	return err
}

// readyPattern compiles the argument `ready`, or gives nil without it.
func (a runArgs) readyPattern() (*regexp.Regexp, error) {
	if !a.Ready.Set {
		return nil, nil
	}
	// An error should quote the user's own text, without our flag.
	if _, err := regexp.Compile(a.Ready.Value); err != nil {
		return nil, ops.Mistakef("ready", "%v", err)
	}
	return regexp.Compile("(?m)" + a.Ready.Value)
}

// startArgs adds the scenario's folder, which only the runner knows, to a step's arguments.
type startArgs struct {
	Run    runArgs
	Folder string
}

var startPart = &ops.Part[startArgs, runResult]{Name: "proc.run/start", Waits: true, Run: startAndAwait}

func startAndAwait(c ops.Call, a startArgs) (runResult, error) {
	program, err := start(a.Run, a.Folder, install.AllNamed(c))
	if err != nil {
		return runResult{}, err
	}
	result, err := program.await(c, a.Run)
	if err != nil {
		// A wrong install or a sanitizer's report explains a hang, and must not hide behind an expected one.
		if misconduct := program.killAndJudge(program.misconduct); misconduct != nil {
			return runResult{}, misconduct
		}
		return runResult{}, err
	}
	program.watcher = c.Watch(program.unseenFailure)
	result.Self = ops.Hold(c, program, ops.Lifetime{})
	return result, nil
}

type waitArgs struct {
	Program ops.Ref[*childProgram] `arg:"program" is:"written" help:"What proc.run started."`
	Exit    ops.Opt[int64]         `arg:"exit" max:"255" is:"expected" help:"The status that it must exit with. The default is that of its proc.run."`
}

var waitOp = &ops.Spec[waitArgs, Ending]{
	Name:  "proc.wait",
	Help:  "Waits for a program to end.",
	Waits: true,
	Run: func(c ops.Call, a waitArgs) (Ending, error) {
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		program := a.Program.Get()
		exit, err := program.awaitEnd(ctx, a.Exit, false)
		return program.output.ending(exit), err
	},
}

type fileArgs struct {
	Name string `arg:"name" trust:"makes a file outside --out" help:"The last part of the path, such as x.npy."`
}

type fileResult struct {
	Path string `result:"path" help:"An absolute path at which there is no file yet."`
}

var fileOp = &ops.Spec[fileArgs, fileResult]{
	Name: "proc.file",
	Help: "Gives a path of the case's own, for data on its way to or from a program.",
	Notes: "`mem.save` and programs can write it, and `{file: …}` reads it when its step runs. " +
		"It is on the runner's machine, and goes when the case or the round ends.",
	Coordinate: func(co ops.Coordinator, a fileArgs) (fileResult, error) {
		path, err := ops.FilesOf(co).Scratch(a.Name)
		return fileResult{path}, err
	},
}
