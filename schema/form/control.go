package form

import (
	"time"

	"scenariorunner/ops"
)

// Control says which of the engine's own steps an op is.
type Control uint8

// The control steps. NotControl is any op with a handler.
const (
	NotControl Control = iota
	Assert
	Sleep
	Repeat
	Include
	Kill
	Exit
	Log
)

// RepeatArgs are the arguments of repeat.
type RepeatArgs struct {
	Times ops.Opt[int64]         `arg:"times" either:"times" is:"shrinkable" help:"How many rounds to run."`
	For   ops.Opt[time.Duration] `arg:"for" either:"for" help:"How long to go on starting rounds."`
	Until ops.Opt[Condition]     `arg:"until" help:"Stops early once this is true. It is tested after each round, and sees the round's names."`
	Index ops.Opt[Name]          `arg:"index" help:"A name for the round's number, from 0."`
	Keep  bool                   `arg:"keep" default:"false" help:"Keeps what each round made, where it would be released."`
	Steps Steps                  `arg:"steps" help:"The steps of one round."`
}

// RepeatResult is the result of repeat.
type RepeatResult struct {
	Rounds int64 `result:"rounds" help:"How many rounds ran."`
}

// IncludeArgs are the arguments of include.
type IncludeArgs struct {
	File string                  `arg:"file" help:"The file, relative to this one."`
	With ops.Opt[map[Name]Value] `arg:"with" help:"Values and handles to pass in, by name."`
}

// Signal is what proc.kill sends.
type Signal string

// The signals.
const (
	SignalKill Signal = "kill"
	SignalStop Signal = "stop"
	SignalCont Signal = "cont"
)

// Words implements [ops.Enum].
func (Signal) Words() ([]string, map[string]string) {
	return []string{"kill", "stop", "cont"}, map[string]string{"sigkill": "kill", "sigstop": "stop", "sigcont": "cont"}
}

// KillArgs are the arguments of proc.kill.
type KillArgs struct {
	Name   Name   `arg:"name" help:"The process."`
	Signal Signal `arg:"signal" default:"kill" help:"stop freezes the process, and cont lets it go on."`
}

// ExitArgs are the arguments of proc.exit.
type ExitArgs struct {
	Name Name `arg:"name" help:"The process."`
}

// LogArgs are the arguments of proc.log.
type LogArgs struct {
	Name ops.Opt[Name] `arg:"name" help:"The process. The default is main."`
}

// LogResult is the result of proc.log.
type LogResult struct {
	Text string `result:"text" help:"What the process has printed: the last 1 MiB of it."`
}

func controlOps() []*Op {
	declare := func(control Control, op ops.Op) *Op {
		described := describe(op)
		described.Control = control
		return described
	}
	assert := declare(Assert, &ops.Spec[[]Condition, ops.None]{
		Name: "assert", Help: "Fails unless every expression is true.",
		Notes: "A failure shows the value of each name in the expression.",
	})
	assert.Args.Single = true
	return []*Op{
		assert,
		declare(Sleep, &ops.Spec[time.Duration, ops.None]{Name: "sleep", Help: "Waits for a duration."}),
		declare(Repeat, &ops.Spec[RepeatArgs, RepeatResult]{
			Name: "repeat", Help: "Runs steps in rounds.",
			Notes: "Names made in a round end with it, and so does what it allocated. " +
				"Pending requests and their buffers, connections and a workspace's scratch outlive it.",
		}),
		declare(Include, &ops.Spec[IncludeArgs, ops.None]{
			Name: "include", Help: "Runs the steps of another file.",
			Notes: "With `as: link`, the names that the file makes become `link.NAME`; without, they join this file's. " +
				"The file's own vars are defaults for `with`.",
		}),
		declare(Kill, &ops.Spec[KillArgs, ops.None]{
			Name: "proc.kill", Help: "Sends a signal to a process of the case.",
			Notes: "A death asked for is no failure. The process's handles become stale, and a later step there starts it afresh.",
		}),
		declare(Exit, &ops.Spec[ExitArgs, ops.None]{Name: "proc.exit", Help: "Makes a process exit at once, closing nothing."}),
		declare(Log, &ops.Spec[LogArgs, LogResult]{
			Name: "proc.log", Help: "Gives what a process's libraries have printed.", Notes: "It implies `isolate`.",
		}),
	}
}
