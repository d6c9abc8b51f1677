package grammar

import (
	"time"

	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/tail"
)

// Conductor is the part of [Engine] that an exported program has too. The [ops.CWriter] of a control op implements it.
type Conductor interface {
	Sleep(d time.Duration) error
	Signal(s Signal) error
}

// Engine is the [ops.Coordinator] of a control op. Its process is the step's.
// Its methods are kept out of [ops.Coordinator], since no op of a family may signal a worker or read its output.
type Engine interface {
	Conductor
	// Log gives the end of the process's output, and whether there was more.
	Log() (text string, cut bool)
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
	CPU         float64 `result:"cpu_us" help:"The CPU time since the process started, which may be before this case."`
	Resident    int64   `result:"resident" help:"Its resident memory, in bytes."`
	Descriptors int64   `result:"descriptors" help:"How many files it has open."`
	Threads     int64   `result:"threads" help:"How many threads it has."`
}

func newSleepOp() *Op {
	return control(&ops.Spec[time.Duration, ops.None]{
		Name: "sleep",
		Help: "Waits for a duration.",
		Coordinate: func(co ops.Coordinator, d time.Duration) (ops.None, error) {
			return ops.None{}, co.(Engine).Sleep(d)
		},
		Export: func(c ops.CWriter, d time.Duration) error {
			return c.(Conductor).Sleep(d)
		},
	})
}

func newExitOp() *Op {
	op := control(&ops.Spec[exitArgs, ops.None]{
		Name: "proc.exit",
		Help: "Makes a process exit at once, closing nothing.",
		Coordinate: func(co ops.Coordinator, _ exitArgs) (ops.None, error) {
			return ops.None{}, co.(Engine).Signal(SignalExit)
		},
		Export: func(c ops.CWriter, _ exitArgs) error {
			return c.(Conductor).Signal(SignalExit)
		},
	})
	op.Ends = func(any) bool { return true }
	return op
}

func newLogOp() *Op {
	op := control(&ops.Spec[procArgs, logResult]{
		Name:  "proc.log",
		Help:  "Gives what a process's libraries have printed.",
		Notes: "It implies `isolate`.",
		Coordinate: func(co ops.Coordinator, _ procArgs) (logResult, error) {
			text, cut := co.(Engine).Log()
			return logResult{Text: text, Tail: tail.End(text), Truncated: cut}, nil
		},
	})
	op.Isolates = true
	return op
}

func newUsageOp() *Op {
	return control(&ops.Spec[procArgs, usageResult]{
		Name: "proc.usage",
		Help: "Measures a process's CPU time, memory, files and threads, to find a leak or a busy loop.",
		Notes: "Each figure is a sum over the process, its programs and their descendants. `cpu_us` includes " +
			"descendants that have exited.",
		Run: func(ops.Call, procArgs) (usageResult, error) {
			usage, err := host.OwnUsage()
			return usageResult{
				CPU:         float64(usage.CPU.Microseconds()),
				Resident:    usage.Resident,
				Descriptors: usage.Descriptors,
				Threads:     usage.Threads,
			}, err
		},
	})
}
