// Package proc holds the ops that run a user's own programs.
package proc

import (
	"strings"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/install"
)

// Ops gives the family's ops.
func Ops() []ops.Op { return []ops.Op{runOp, waitOp, fileOp} }

type runArgs struct {
	Command []string                   `arg:"command" is:"path,program" trust:"runs a program" help:"The program and its arguments. No shell reads them. A bundle carries each word that is the relative name of a file, unless that is hidden."`
	Env     ops.Opt[map[string]string] `arg:"env" help:"Environment variables, which override those of the step's process."`
	Wait    bool                       `arg:"wait" default:"true" is:"waits" help:"Waits for it to end."`
	Ready   ops.Opt[string]            `arg:"ready" help:"A regular expression to wait for in its output. ^ and $ match at each line."`
	Exit    ops.Opt[int64]             `arg:"exit" max:"255" help:"The status that it must exit with. The default is 0. If you give it with wait: false, the case waits for the program before it ends."`
	Files   ops.Opt[[]string]          `arg:"files" is:"path,needed" help:"Further files that it needs, for a bundle to carry."`
}

// Ending holds a program's output and its exit status.
type Ending struct {
	Output string         `result:"output" cutif:"truncated" help:"What it has printed, on standard output and error."`
	Exit   ops.Opt[int64] `result:"exit" help:"Its exit status, if the step waited for that. After a signal of proc.kill, it may be 128 plus the signal's number."`

	Tail      string `result:"tail" help:"The last 64 KiB of output."`
	Truncated bool   `result:"truncated" help:"Whether it printed more than 1 MiB. Reading output is then an error."`
}

type runResult struct {
	Self  ops.Ref[*childProgram] `result:"self" help:"The program."`
	Match []string               `result:"match" help:"The capture groups of ready. The first group is match[0]."`
	Ending
}

var runOp = &ops.Spec[runArgs, runResult]{
	Name: "proc.run",
	Help: "Runs a program, in the scenario's folder.",
	Notes: "An unexpected exit status is a `mismatch`, and a signal or a sanitizer's report is a `crash`, even if no " +
		"step waits for the program. The program is killed, with all its descendants, when the case or the round " +
		"ends.",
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
	_, err := readyPattern(a.Ready)
	return err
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
	seen, err := program.await(c, awaited{line: program.firstSearch, end: a.Run.Wait, exit: a.Run.Exit})
	if err != nil {
		// A wrong install or a sanitizer's report explains a hang, and must not hide behind an expected one.
		if misconduct := program.killAndJudge(program.misconduct); misconduct != nil {
			return runResult{}, misconduct
		}
		return runResult{}, err
	}
	program.watcher = c.Watch(program.unseenFailure)
	return runResult{Self: ops.Hold(c, program, ops.Lifetime{}), Match: seen.Match, Ending: seen.Ending}, nil
}

type waitArgs struct {
	Program ops.Ref[*childProgram] `arg:"program" is:"written" help:"The program, from proc.run."`
	Ready   ops.Opt[string]        `arg:"ready" help:"A regular expression to wait for, instead of the program's exit. It must match after the line that the program's last ready matched."`
	Exit    ops.Opt[int64]         `arg:"exit" max:"255" is:"expected" help:"The status that it must exit with. The default is that of its proc.run. Beside ready, the step waits for the line and then for the end."`
}

// waitsForEnd reports whether the step waits for more than a line.
func (a waitArgs) waitsForEnd() bool { return !a.Ready.Set || a.Exit.Set }

type waitResult struct {
	Match []string `result:"match" help:"The capture groups of ready. The first group is match[0]."`
	Ending
}

var waitOp = &ops.Spec[waitArgs, waitResult]{
	Name: "proc.wait",
	Help: "Waits for a program to end, or to print a line.",
	Notes: "A line that was printed before the step began counts too. If the program exits without printing the " +
		"line, the step fails with `mismatch`, or with the program's own failure if it has one.",
	Traits: func(a waitArgs) ops.Traits {
		if a.waitsForEnd() {
			return ops.Traits{}
		}
		return ops.Traits{Omits: []string{"exit"}}
	},
	Check: func(a waitArgs) error {
		_, err := readyPattern(a.Ready)
		return err
	},
	Waits: true,
	Run:   wait,
}

func wait(c ops.Call, a waitArgs) (waitResult, error) {
	program := a.Program.Get()
	wanted := awaited{end: a.waitsForEnd(), exit: a.Exit}
	ready, err := readyPattern(a.Ready)
	if err != nil {
		return waitResult{}, err
	}
	if ready != nil {
		wanted.line = program.output.searchLater(ready)
	}
	return program.await(c, wanted)
}

type fileArgs struct {
	Name string `arg:"name" trust:"makes a file outside --out" help:"The last part of the path, such as x.npy."`
}

type fileResult struct {
	Path string `result:"path" help:"An absolute path at which there is no file yet."`
}

var fileOp = &ops.Spec[fileArgs, fileResult]{
	Name: "proc.file",
	Help: "Gives a temporary path, for passing data to or from a program.",
	Notes: "`mem.save` and programs can write it, and `{file: …}` reads it when its step runs. The file is on the " +
		"machine where runner was started, and is deleted when the case or the round ends.",
	Coordinate: func(co ops.Coordinator, a fileArgs) (fileResult, error) {
		path, err := ops.FilesOf(co).Scratch(a.Name)
		return fileResult{path}, err
	},
}
