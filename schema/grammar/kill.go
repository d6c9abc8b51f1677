package grammar

import (
	"syscall"

	"scenariorunner/ops"
)

// Signal is a signal that proc.kill sends.
type Signal string

// The signals. A scenario asks for SignalExit by proc.exit. Only a program takes SignalTerm and SignalInt.
const (
	SignalKill Signal = "kill"
	SignalStop Signal = "stop"
	SignalCont Signal = "cont"
	SignalTerm Signal = "term"
	SignalInt  Signal = "int"
	SignalExit Signal = "exit"
)

// Words implements [ops.Enum].
func (Signal) Words() ([]string, map[string]string) {
	words := []string{"kill", "stop", "cont", "term", "int"}
	aliases := map[string]string{}
	for _, word := range words {
		aliases["sig"+word] = word
	}
	return words, aliases
}

var signalNumbers = map[Signal]syscall.Signal{
	SignalKill: syscall.SIGKILL,
	SignalStop: syscall.SIGSTOP,
	SignalCont: syscall.SIGCONT,
	SignalTerm: syscall.SIGTERM,
	SignalInt:  syscall.SIGINT,
}

type killArgs struct {
	Name    ops.Opt[Name]                    `arg:"name" either:"name" is:"process" help:"A process of the case."`
	Program ops.Opt[ops.Ref[ops.Signalable]] `arg:"program" either:"program" kind:"program" is:"written,signaled" help:"A program that proc.run has started."`
	Signal  Signal                           `arg:"signal" default:"kill" help:"stop freezes the target, and cont resumes it. term and int ask a program to exit."`
}

type killResult struct {
	Delivered bool `result:"delivered" help:"False if the program had ended already."`
}

func (a killArgs) check() error {
	if a.Name.Set && (a.Signal == SignalTerm || a.Signal == SignalInt) {
		return ops.Mistakef("signal",
			"%s is only for a program, since a process of the case has no handler for it (give program, or use kill)",
			a.Signal)
	}
	return nil
}

var signalProgramPart = &ops.Part[killArgs, killResult]{
	Name:  "proc.kill/program",
	Waits: true,
	Run: func(c ops.Call, a killArgs) (killResult, error) {
		delivered, err := a.Program.Value.Get().Signal(c, signalNumbers[a.Signal])
		return killResult{Delivered: delivered}, err
	},
}

func newKillOp() *Op {
	spec := ops.Spec[killArgs, killResult]{
		Name: "proc.kill",
		Help: "Sends a signal to a process of the case, or to a program.",
		Notes: "A process that is killed this way does not fail the case. `kill`, `stop` and `cont` also reach the " +
			"process's programs and all their descendants. A killed process's handles become stale, and a later " +
			"step in that process restarts it. `term` goes to the program alone. `int` goes to its process group, " +
			"as Ctrl-C does. After either signal, the program must exit.",
		Parts: []ops.Handler{signalProgramPart},
	}
	op := killProcessOp(spec)
	op.Variants = map[string]*Op{"program": killProgramOp(spec)}
	return op
}

// killProcessOp completes the declaration of proc.kill for a step that names a process.
func killProcessOp(spec ops.Spec[killArgs, killResult]) *Op {
	spec.Check = func(a killArgs) error {
		if a.Program.Set {
			return ops.Mistakef("", "write the key program in the step itself, and not in an expression")
		}
		return a.check()
	}
	spec.Coordinate = func(co ops.Coordinator, a killArgs) (killResult, error) {
		return killResult{Delivered: true}, co.(Engine).Signal(a.Signal)
	}
	spec.Export = func(c ops.CWriter, a killArgs) error { return c.(Conductor).Signal(a.Signal) }

	op := control(&spec)
	op.Ends = func(args any) bool { return args.(*killArgs).Signal == SignalKill }
	return op
}

// killProgramOp completes the declaration of proc.kill for a step that names a program.
// That is no control op: it takes a handle as any op does, and leaves the handle's process alone.
func killProgramOp(spec ops.Spec[killArgs, killResult]) *Op {
	spec.Check = func(a killArgs) error {
		if !a.Program.Set {
			return ops.Mistakef("program", "leave the key program out of a step that signals a process")
		}
		return nil
	}
	spec.Coordinate = func(co ops.Coordinator, a killArgs) (killResult, error) {
		return signalProgramPart.Call(co, "", a)
	}

	op := newOp(&spec)
	op.Process = nil
	return op
}
