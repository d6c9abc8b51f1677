package worker

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/engine/internal/clock"
)

// launcherGrace is how long a launcher may take to end by itself.
const launcherGrace = 3 * time.Second

// Signal has the worker carry out Kill, Stop or Exit, and waits until it has.
func (p *Process) Signal(verb Verb, limit time.Duration) error {
	if p.stopped && verb == Stop {
		return nil
	}
	p.pipes.setDeadline(clock.Now().Add(limit))
	if p.stopped {
		p.hangUp() // The holder then kills the worker: see [freeze].
	} else if err := p.send(&Request{Verb: verb}, nil); err != nil {
		return p.lose(err)
	}

	// A worker that stops answers with one byte. The answer of a worker that ends is the end of its stream.
	_, err := p.reader.ReadByte()
	switch {
	case verb == Stop && err == nil:
		p.stopped = true
		return nil
	case verb == Stop || errors.Is(err, os.ErrDeadlineExceeded):
		return p.lose(err)
	default:
		_ = p.Death() // This death was asked for.
		return nil
	}
}

// Continue lets a stopped worker go on.
func (p *Process) Continue(limit time.Duration) error {
	if !p.stopped {
		return nil
	}
	p.stopped = false
	p.pipes.setDeadline(clock.Now().Add(limit))
	if _, err := p.pipes.Write([]byte{0}); err != nil {
		return p.lose(err)
	}
	// The answer shows that the worker runs, and that the holder has read that byte and no part of a later request.
	if _, err := p.reader.ReadByte(); err != nil {
		return p.lose(err)
	}
	return nil
}

// Stopped reports whether the worker is frozen.
func (p *Process) Stopped() bool { return p.stopped }

// Exited reports whether the process has ended, or lives only to report its stack.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return p.Log.trace() != nil
	}
}

// KillWhen kills the worker if ctx ends before stop is called.
func (p *Process) KillWhen(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, p.kill)
}

// Retire ends the worker, and returns when it is gone.
func (p *Process) Retire() {
	// A worker that is not frozen exits at the end of its input, which lets profilers and sanitizers report.
	p.hangUp()
	if p.stopped {
		p.kill()
	}
	if !clock.Await(p.exited, clock.Now().Add(launcherGrace)) {
		p.killAndWait()
	}
	p.forgetContext()
	p.Log.endCopy()
	closeAll(p.pipes.out, p.logPipe)
}

// hangUp ends the worker's input. Unlike a signal, that reaches the worker through any launcher.
func (p *Process) hangUp() {
	closeAll(p.pipes.in)
}

// kill ends the worker without waiting for it. A launcher first gets time to clean up.
func (p *Process) kill() {
	p.hangUp()
	if !p.launched {
		p.signalGroup(unix.SIGKILL)
		return
	}
	time.AfterFunc(launcherGrace/3, func() { p.signalGroup(unix.SIGTERM) })
	time.AfterFunc(launcherGrace, func() {
		p.signalGroup(unix.SIGKILL)
		// A process that has left the launcher's group may still hold the pipe, and keep a call waiting.
		closeAll(p.pipes.out)
	})
}

func (p *Process) killAndWait() {
	p.kill()
	<-p.exited
}

func (p *Process) signalGroup(signal syscall.Signal) {
	p.signalMu.Lock()
	defer p.signalMu.Unlock()
	if !p.reaped {
		_ = unix.Kill(-p.cmd.Process.Pid, signal) // The group may have ended by now.
	}
}

// reap waits for the process, and kills all that it leaves in its group.
func (p *Process) reap() {
	// WNOWAIT leaves the process a zombie, so no other process can take its id before the group is killed.
	pid := p.cmd.Process.Pid
	for {
		err := unix.Waitid(unix.P_PID, pid, nil, unix.WEXITED|unix.WNOWAIT, nil)
		if !errors.Is(err, unix.EINTR) {
			break
		}
	}
	p.signalMu.Lock()
	_ = unix.Kill(-pid, unix.SIGKILL)
	p.reaped = true
	p.signalMu.Unlock()

	_ = p.cmd.Wait() // ProcessState has the outcome.
	close(p.exited)
}
