package grammar

import (
	"time"

	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/tail"
)

// RepeatArgs are the arguments of repeat.
type RepeatArgs struct {
	Times ops.Opt[int64]         `arg:"times" either:"times" is:"shrinkable" help:"How many rounds to run."`
	For   ops.Opt[time.Duration] `arg:"for" either:"for" help:"How long to go on starting rounds."`
	Until ops.Opt[Condition]     `arg:"until" is:"enough" help:"Stops once this is true. It is tested after each round, and sees the round's names. Without times or for it polls, and the step's timeout, or else the scenario's, is the limit. Beside them, never coming true is mismatch, unless the scenario reads met."`
	Index ops.Opt[Name]          `arg:"index" help:"A name for the round's number, from 0."`
	Keep  bool                   `arg:"keep" default:"false" help:"Keeps what each round made, where it would be released."`
	Steps Steps                  `arg:"steps" help:"The steps of one round."`
}

// RepeatResult is the result of repeat.
type RepeatResult struct {
	Rounds int64   `result:"rounds" help:"How many rounds ran."`
	Met    bool    `result:"met" help:"Whether until came true."`
	P50    float64 `result:"p50_us" help:"The median time of a round, with the release of what it made."`
	P99    float64 `result:"p99_us" help:"The time that 99% of the rounds kept to."`
}

type metricArgs struct {
	Lower  ops.Opt[map[Name]float64] `arg:"lower" min:"-9223372036854775808" help:"Figures that are better when lower, by name."`
	Higher ops.Opt[map[Name]float64] `arg:"higher" min:"-9223372036854775808" help:"Figures that are better when higher."`
}

// IncludeArgs are the arguments of include.
type IncludeArgs struct {
	File string                  `arg:"file" help:"The file, relative to this one."`
	With ops.Opt[map[Name]Value] `arg:"with" help:"Values and handles to pass in, by name."`
}

// The ops that work on names or hold steps. They have no handler: the engine's plan gives them their meaning.
var (
	Assert = control(&ops.Spec[[]Condition, ops.None]{
		Name: "assert", Help: "Fails unless every expression is true.",
		Notes: "A failure shows the value of each name in the expression.",
	}, func(op *Op) { op.Args.Single = true })
	Repeat = control(&ops.Spec[RepeatArgs, RepeatResult]{
		Name: "repeat", Help: "Runs steps in rounds.",
		Notes: "Names made in a round end with it, and so does what it allocated. " +
			"Pending requests and their buffers, connections and a workspace's scratch outlive it.",
	})
	Include = control(&ops.Spec[IncludeArgs, ops.None]{
		Name: "include", Help: "Runs the steps of another file.",
		Notes: "With `as: link`, the names that the file makes become `link.NAME`; without, they join this file's. " +
			"The file's own vars are defaults for `with`.",
	})
	Block = control(&ops.Spec[Steps, ops.None]{
		Name: "steps", Help: "Runs steps as one block, for the keys beside it to cover.",
		Notes: "With `as: b`, the names that it makes become `b.NAME`, and may hide those around it; without, they end with the block. What it made stays.",
	})
	Let = control(&ops.Spec[map[Name]Value, ops.None]{
		Name: "let", Help: "Names values or handles for the later steps of its block.",
		Notes: "An unquoted word that names a result stands for that result, in lists and maps too. " +
			"Each entry sees those above it.",
	})
	Metric = control(&ops.Spec[metricArgs, ops.None]{
		Name: "metric", Help: "Puts figures into reports and baselines, under the name in its `as`.", Bench: true,
	})
)

func control(spec ops.Op, amendments ...func(*Op)) *Op {
	op := describe(spec)
	op.Control = true
	for _, amend := range amendments {
		amend(op)
	}
	return op
}

// Conductor is the part of [Engine] that an exported program has too. The [ops.CWriter] of a control op implements it.
type Conductor interface {
	Sleep(d time.Duration) error
	Signal(s Signal) error
}

// Engine is the [ops.Coordinator] of a control op. Its process is the step's.
type Engine interface {
	Conductor
	// Log gives the end of what the process has printed, and whether there was more.
	Log() (text string, cut bool)
}

// Signal is what proc.kill sends.
type Signal string

// The signals. A scenario asks for the last by proc.exit.
const (
	SignalKill Signal = "kill"
	SignalStop Signal = "stop"
	SignalCont Signal = "cont"
	SignalExit Signal = "exit"
)

// Words implements [ops.Enum].
func (Signal) Words() ([]string, map[string]string) {
	return []string{"kill", "stop", "cont"}, map[string]string{"sigkill": "kill", "sigstop": "stop", "sigcont": "cont"}
}

type killArgs struct {
	Name   Name   `arg:"name" is:"process" help:"The process."`
	Signal Signal `arg:"signal" default:"kill" help:"stop freezes the process, and cont lets it go on."`
}

type exitArgs struct {
	Name Name `arg:"name" is:"process" help:"The process."`
}

type procArgs struct {
	Name ops.Opt[Name] `arg:"name" is:"process,read" help:"The process. The default is the step's own."`
}

type logResult struct {
	Text      string `result:"text" cutif:"truncated" help:"What the process has printed."`
	Tail      string `result:"tail" help:"The last 64 KiB of text."`
	Truncated bool   `result:"truncated" help:"Whether it printed more than 1 MiB. Reading text is then an error."`
}

type usageResult struct {
	CPU         float64 `result:"cpu_us" help:"The processor time that it has used since it started, which may be before this case."`
	Resident    int64   `result:"resident" help:"The bytes that it has in memory."`
	Descriptors int64   `result:"descriptors" help:"How many files it has open."`
	Threads     int64   `result:"threads" help:"How many threads it has."`
}

// ControlOps are those that every program has.
var ControlOps = []*Op{
	Assert,
	control(&ops.Spec[time.Duration, ops.None]{
		Name: "sleep", Help: "Waits for a duration.",
		Coordinate: func(co ops.Coordinator, d time.Duration) (ops.None, error) { return ops.None{}, co.(Engine).Sleep(d) },
		Export:     func(c ops.CWriter, d time.Duration) error { return c.(Conductor).Sleep(d) },
	}),
	Repeat, Include, Block, Let, Metric,
	control(&ops.Spec[killArgs, ops.None]{
		Name: "proc.kill", Help: "Sends a signal to a process of the case.",
		Notes: "It reaches the process's programs and their descendants too. " +
			"A death asked for is no failure. The process's handles become stale, and a later step there starts it afresh.",
		Coordinate: func(co ops.Coordinator, a killArgs) (ops.None, error) {
			return ops.None{}, co.(Engine).Signal(a.Signal)
		},
		Export: func(c ops.CWriter, a killArgs) error { return c.(Conductor).Signal(a.Signal) },
	}, func(op *Op) { op.Ends = func(args any) bool { return args.(*killArgs).Signal == SignalKill } }),
	control(&ops.Spec[exitArgs, ops.None]{
		Name: "proc.exit", Help: "Makes a process exit at once, closing nothing.",
		Coordinate: func(co ops.Coordinator, _ exitArgs) (ops.None, error) {
			return ops.None{}, co.(Engine).Signal(SignalExit)
		},
		Export: func(c ops.CWriter, _ exitArgs) error { return c.(Conductor).Signal(SignalExit) },
	}, func(op *Op) { op.Ends = func(any) bool { return true } }),
	control(&ops.Spec[procArgs, logResult]{
		Name: "proc.log", Help: "Gives what a process's libraries have printed.", Notes: "It implies `isolate`.",
		Coordinate: func(co ops.Coordinator, _ procArgs) (logResult, error) {
			text, cut := co.(Engine).Log()
			return logResult{Text: text, Tail: tail.End(text), Truncated: cut}, nil
		},
	}, func(op *Op) { op.Isolates = true }),
	control(&ops.Spec[procArgs, usageResult]{
		Name: "proc.usage", Help: "Measures what a process has taken of the machine, to show a leak or a busy loop.",
		Notes: "Each figure is a sum over the process, its programs and their descendants. `cpu_us` includes those that have ended.",
		Run: func(ops.Call, procArgs) (usageResult, error) {
			u, err := host.OwnUsage()
			return usageResult{float64(u.CPU.Microseconds()), u.Resident, u.Descriptors, u.Threads}, err
		},
	}),
}
