package proc

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/install"
)

func (p *program) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// endFailure judges how a program has ended. waitedFor is the status that proc.wait has named, if any.
func (p *program) endFailure(waitedFor ops.Opt[int64]) error {
	if p.lost != nil {
		return ops.Errorf(ops.Crash, "the program %s is lost: %v", p.name, p.lost)
	}
	if p.status.Signaled() {
		signal := unix.SignalName(p.status.Signal())
		failure := ops.Errorf(ops.Crash, "the program %s was killed by %s", p.name, signal)
		failure.Title = "the program " + filepath.Base(p.name) + " was killed by " + signal
		return failure
	}
	// If both proc.run and proc.wait name a status, both must hold.
	status := int64(p.status.ExitStatus())
	for _, wanted := range []int64{waitedFor.Or(p.exit.Value), p.exit.Or(waitedFor.Value)} {
		if status != wanted {
			failure := ops.Errorf(ops.Mismatch, "the program %s exited with status %d, expected %d", p.name, status, wanted)
			failure.Title = fmt.Sprintf("the program %s exited with status %d", filepath.Base(p.name), status)
			return failure
		}
	}
	return nil
}

// wrongInstall gives an error if the program or a descendant has used another copy of a named install.
func (p *program) wrongInstall() error {
	return install.CheckPrograms(p.redirection, "the program "+p.name, "the program "+filepath.Base(p.name))
}

// misconduct gives a failure that the program or a descendant has shown, however it ends.
func (p *program) misconduct() error {
	if err := p.wrongInstall(); err != nil || p.reportSeen {
		return err
	}
	p.output.catchUp()
	return p.output.sanitizerFailure(p.name)
}

// judge gives a step the verdict on a program that has ended.
func (p *program) judge(waitedFor ops.Opt[int64]) error {
	report := p.output.sanitizerFailure(p.name)
	p.endSeen = true
	p.reportSeen = report != nil
	return cmp.Or(p.wrongInstall(), report, p.endFailure(waitedFor))
}

// unseenFailure gives what has gone wrong so far, if no step has seen that.
func (p *program) unseenFailure() error {
	if err := p.misconduct(); err != nil {
		return err
	}
	if p.hasEnded() && !p.endSeen && !p.status.Killed {
		return p.endFailure(ops.Opt[int64]{})
	}
	return nil
}

// Active implements [ops.Activity]. A program that was given an `exit` is not killed before that is seen.
func (p *program) Active() bool { return p.exit.Set && !p.hasEnded() }

// Settle implements [ops.Activity]. It only waits, since Release judges the end.
func (p *program) Settle(deadline time.Time) error {
	if !p.exit.Set {
		return nil
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	select {
	case <-p.ended:
	case <-ctx.Done():
	}
	return p.exitNeverSeen()
}

func (p *program) exitNeverSeen() error {
	if !p.Active() {
		return nil
	}
	return ops.Errorf(ops.Timeout,
		"the program %s has not ended, so its exit was never seen (leave out exit for one that is to be killed)", p.name)
}

// IfLost implements [ops.Outstanding].
func (p *program) IfLost() error { return cmp.Or(p.unseenFailure(), p.exitNeverSeen()) }
