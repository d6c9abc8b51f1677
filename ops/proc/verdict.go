package proc

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/install"
)

// noExit stands for an exit status that no step has named, or that no step has seen.
var noExit ops.Opt[int64]

func (p *childProgram) hasEnded() bool {
	p.announcing.Lock()
	defer p.announcing.Unlock()
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// endFailure judges how a program has ended. waitedFor is the status that proc.wait has named, if any.
func (p *childProgram) endFailure(waitedFor ops.Opt[int64]) error {
	if p.lost != nil {
		return ops.Errorf(ops.Crash, "the program %s is lost: %v", p.name, p.lost)
	}
	if p.status.Signaled() && !p.endedAsSignaled() {
		signal := unix.SignalName(p.status.Signal())
		failure := ops.Errorf(ops.Crash, "the program %s was killed by %s", p.name, signal)
		failure.Title = "the program " + filepath.Base(p.name) + " was killed by " + signal
		failure.Silent = p.output.isBlank()
		return failure
	}
	if p.endedAsSignaled() && !p.exit.Set && !waitedFor.Set {
		return nil
	}
	// If both proc.run and proc.wait name a status, both must hold. If neither does, the status must be 0.
	for _, wanted := range []int64{waitedFor.Or(p.exit.Value), p.exit.Or(waitedFor.Value)} {
		if p.exitStatus() != wanted {
			return p.wrongStatus(wanted)
		}
	}
	return nil
}

// wrongStatus gives the failure of a program that has ended with another status than wanted.
func (p *childProgram) wrongStatus(wanted int64) error {
	how := fmt.Sprintf("exited with status %d", p.exitStatus())
	expected := fmt.Sprintf("expected %d", wanted)
	if p.status.Signaled() {
		how = "died of the " + unix.SignalName(p.status.Signal()) + " that it was sent"
		expected = fmt.Sprintf("and was to exit with status %d", wanted)
	}
	failure := ops.Errorf(ops.Mismatch, "the program %s %s, %s", p.name, how, expected)
	failure.Title = "the program " + filepath.Base(p.name) + " " + how
	failure.Silent = p.output.isBlank()
	return failure
}

// wrongInstall gives an error if the program or a descendant has used another copy of a named install.
func (p *childProgram) wrongInstall() error {
	return install.CheckPrograms(p.redirection, "the program "+p.name, "the program "+filepath.Base(p.name))
}

// misconduct gives a failure that the program or a descendant has shown, however it ends.
func (p *childProgram) misconduct() error {
	if err := p.wrongInstall(); err != nil {
		return err
	}
	if p.reportSeen {
		return nil
	}
	p.output.catchUp()
	return p.output.sanitizerFailure(p.name)
}

// judge gives a step the verdict on a program that has ended.
func (p *childProgram) judge(waitedFor ops.Opt[int64]) error {
	report := p.output.sanitizerFailure(p.name)
	p.endSeen = true
	p.reportSeen = report != nil
	if err := p.wrongInstall(); err != nil {
		return err
	}
	if report != nil {
		return report
	}
	return p.endFailure(waitedFor)
}

// unseenFailure gives the program's failure so far, unless a step has seen it.
func (p *childProgram) unseenFailure() error {
	if err := p.misconduct(); err != nil {
		return err
	}
	if p.hasEnded() && !p.endSeen && !p.status.Killed {
		return p.endFailure(noExit)
	}
	return nil
}

// Active implements [ops.Activity].
// A program that was given an `exit`, or that a signal has asked to end, is not killed before its end is seen.
func (p *childProgram) Active() bool { return (p.exit.Set || p.unanswered != 0) && !p.hasEnded() }

// Settle implements [ops.Activity]. It only waits, since Release judges the end.
func (p *childProgram) Settle(deadline time.Time) error {
	if !p.Active() {
		return nil
	}
	// No step is left to continue a stopped program.
	if err := p.resume(false); err != nil {
		return err
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	select {
	case <-p.ended:
	case <-ctx.Done():
	}
	return p.endNeverSeen()
}

// endNeverSeen gives an error if the program is to end, and still runs.
func (p *childProgram) endNeverSeen() error {
	switch {
	case !p.Active():
		return nil
	case p.unanswered != 0:
		return ops.Errorf(ops.Timeout,
			"the program %s has not ended after %s (if it is meant to go on, end it with the signal kill)",
			p.name, unix.SignalName(p.unanswered))
	default:
		return ops.Errorf(ops.Timeout,
			"the program %s has not ended, so its exit was never seen (leave out exit for one that is to be killed)",
			p.name)
	}
}

// IfLost implements [ops.Outstanding].
func (p *childProgram) IfLost() error {
	if err := p.unseenFailure(); err != nil {
		return err
	}
	return p.endNeverSeen()
}
