package proc

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/ops"
)

// awaited is what a step waits for: a line, the program's end, both or neither.
type awaited struct {
	line *search
	end  bool
	// exit is the status that the step names.
	exit ops.Opt[int64]
}

func (p *childProgram) await(c ops.Call, wanted awaited) (waitResult, error) {
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	var match []string
	if wanted.line != nil {
		if err := p.awaitLine(ctx, wanted); err != nil {
			return waitResult{}, err
		}
		match = wanted.line.groups
	}
	if !wanted.end {
		return waitResult{Match: match, Ending: p.output.ending(noExit)}, nil
	}

	select {
	case <-p.ended:
		err := p.judge(wanted.exit)
		return waitResult{Match: match, Ending: p.output.ending(ops.Some(p.exitStatus()))}, err
	case <-ctx.Done():
		failed := p.notEnded(wanted)
		p.unanswered = 0
		return waitResult{}, failed
	}
}

// notEnded gives the failure of a wait for the program's end that has run out.
func (p *childProgram) notEnded(wanted awaited) error {
	switch {
	case len(p.stopped) > 0:
		return ops.Errorf(ops.Timeout, "the program %s has not ended, since it is stopped (send it cont first)", p.name)
	case p.unanswered != 0:
		return ops.Errorf(ops.Timeout, "the program %s has not ended after %s", p.name, unix.SignalName(p.unanswered))
	case wanted.line != nil && wanted.line == p.firstSearch:
		return ops.Errorf(ops.Timeout,
			"the program %s is ready, but has not ended (for a server, add wait: false)", p.name)
	default:
		return ops.Errorf(ops.Timeout, "the program %s has not ended", p.name)
	}
}

// awaitLine waits until the step's `ready` matches the output.
func (p *childProgram) awaitLine(ctx context.Context, wanted awaited) error {
	// A line that is still being written could match too early, with half a port number.
	const quiet = 250 * time.Millisecond
	for {
		select {
		case <-wanted.line.matched:
			return nil
		case <-time.After(quiet):
			p.output.matchUnfinished(quiet)
		case <-p.ended:
			p.output.matchUnfinished(0)
			if p.output.abandonSearch() {
				return nil
			}
			return p.endedWithoutLine(wanted)
		case <-ctx.Done():
			if p.output.abandonSearch() {
				return nil
			}
			return p.lineIsLate(wanted)
		}
	}
}

func (p *childProgram) endedWithoutLine(wanted awaited) error {
	if err := p.judge(wanted.exit); err != nil {
		return fmt.Errorf("%w, before it was ready", err)
	}
	failed := ops.Errorf(ops.Mismatch, "the program %s ended, and ready matches nothing that it printed", p.name)
	failed.Message += p.output.searched(wanted.line != p.firstSearch)
	return failed
}

func (p *childProgram) lineIsLate(wanted awaited) error {
	hint := "on a pipe, C holds its output back until fflush"
	if len(p.stopped) > 0 {
		hint = "it is stopped: send it cont first"
	}
	failed := ops.Errorf(ops.Timeout, "ready matches nothing that the program %s has printed", p.name)
	failed.Message += fmt.Sprintf("%s (%s)", p.output.searched(wanted.line != p.firstSearch), hint)
	return failed
}
