package proc

import (
	"context"
	"fmt"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"scenariorunner/ops"
)

// shellSignalBase plus a signal's number is the status that a shell gives a program which that signal has ended.
const shellSignalBase = 128

// Signal implements [ops.Signalable].
func (p *childProgram) Signal(c ops.Call, signal syscall.Signal) (delivered bool, err error) {
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	running := p.running.Running()
	if !running {
		if err := p.judgeEarlyEnd(ctx); err != nil {
			return false, err
		}
	}

	// kill, stop and cont also reach the descendants that have outlived the program.
	switch signal {
	case unix.SIGKILL:
		err = p.kill(ctx, running)
	case unix.SIGSTOP:
		err = p.stop()
	case unix.SIGCONT:
		err = p.resume(running)
	default:
		if running {
			err = p.askToEnd(signal)
		}
	}
	return running, err
}

// judgeEarlyEnd gives the failure of a program that has ended before a signal, which must not pass for its cause.
// An end that follows an earlier signal is left to proc.wait, which may name its status.
func (p *childProgram) judgeEarlyEnd(ctx context.Context) error {
	if err := p.awaitEnded(ctx); err != nil {
		return err
	}
	if p.endSeen || len(p.sent) > 0 {
		return nil
	}
	if err := p.judge(noExit); err != nil {
		return fmt.Errorf("%w, before this step", err)
	}
	return nil
}

// awaitEnded waits for the end of a program that is sure to end.
func (p *childProgram) awaitEnded(ctx context.Context) error {
	select {
	case <-p.ended:
		return nil
	case <-ctx.Done():
		return ops.Errorf(ops.Timeout, "the program %s has not ended", p.name)
	}
}

// noteSent comes before a signal that may end the program.
func (p *childProgram) noteSent(signal syscall.Signal) {
	p.announcing.Lock()
	defer p.announcing.Unlock()
	p.sent = append(p.sent, signal)
}

func (p *childProgram) kill(ctx context.Context, running bool) error {
	// The program goes first, or it might end badly for the loss of a descendant.
	if running {
		p.noteSent(unix.SIGKILL)
		if err := p.running.Signal(unix.SIGKILL); err != nil {
			return err
		}
	}
	p.running.KillAll()
	p.stopped = nil
	return p.awaitEnded(ctx)
}

func (p *childProgram) stop() error {
	stopped, err := p.running.StopAll()
	p.stopped = append(p.stopped, stopped...)
	return err
}

// resume continues the processes that a step has stopped, and the program also if it has stopped itself.
func (p *childProgram) resume(running bool) error {
	err := p.stopped.Continue()
	p.stopped = nil
	if err != nil || !running {
		return err
	}
	return p.running.Signal(unix.SIGCONT)
}

// askToEnd sends SIGTERM or SIGINT as users do: the first by kill(1), and the second by Ctrl-C.
func (p *childProgram) askToEnd(signal syscall.Signal) error {
	p.noteSent(signal)
	p.unanswered = signal
	if signal == unix.SIGINT {
		return p.running.SignalGroup(signal)
	}
	return p.running.Signal(signal)
}

// exitStatus gives the status of a program that has ended, as a shell would.
func (p *childProgram) exitStatus() int64 {
	if p.status.Signaled() {
		return shellSignalBase + int64(p.status.Signal())
	}
	return int64(p.status.ExitStatus())
}

// endedAsSignaled reports whether a step's signal has ended the program.
// A script, or a program that catches the signal, may say so by a shell's status.
func (p *childProgram) endedAsSignaled() bool {
	return slices.Contains(p.sent, syscall.Signal(p.exitStatus()-shellSignalBase))
}
