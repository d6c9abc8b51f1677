package proc

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"scenariorunner/native/redirect"
	"scenariorunner/native/supervisor"
	"scenariorunner/ops"
)

// childProgram is a program that a case has started.
type childProgram struct {
	name string
	// exit is the status that proc.run has named, if any.
	exit    ops.Opt[int64]
	running *supervisor.Process
	output  *output
	// redirection is nil if the process has no named install.
	redirection *redirect.Session

	// ended is closed once status and lost are set, and all that the program itself printed has been read.
	ended  chan struct{}
	status supervisor.End
	// lost is set if the supervisor has gone without a word of the program's end.
	lost error
	// announcing makes two actions look like one: logging that the program has ended, and closing ended.
	// A scenario that has read that line of the log therefore never finds the program still running.
	announcing sync.Mutex
	// endSeen says that a step has seen how the program ended.
	endSeen bool
	// reportSeen says that a step has seen the report of the program's sanitizer.
	reportSeen bool
	// watcher is set once the case holds the program.
	watcher ops.Watcher
}

func (p *childProgram) endRedirection() {
	if p.redirection != nil {
		p.redirection.Close()
	}
}

// noteEnd waits for the program's end, in a goroutine of its own.
func (p *childProgram) noteEnd() {
	p.status, p.lost = p.running.Wait()
	p.output.catchUp()

	p.announcing.Lock()
	defer p.announcing.Unlock()
	// A step elsewhere may fail first, for want of this program, and its report should say why.
	endedByItself := p.lost == nil && !p.status.Killed
	if err := p.endFailure(noExit); err != nil && endedByItself {
		fmt.Fprintln(os.Stderr, err)
	}
	close(p.ended)
}

// Kind implements [ops.Resource].
func (*childProgram) Kind() ops.Kind { return "program" }

// Release implements [ops.Resource]. It gives any failure that no step has seen. To be still running is no failure.
func (p *childProgram) Release() error {
	p.watcher.Stop()
	return p.killAndJudge(p.unseenFailure)
}

// killAndJudge ends the program and its descendants, and then calls verdict, which can see all that they have left.
func (p *childProgram) killAndJudge(verdict func() error) error {
	p.running.Kill()
	<-p.ended
	defer p.output.close()
	defer p.endRedirection()
	return verdict()
}

// await waits for as much as proc.run asks for: the program's readiness, its end, both or neither.
func (p *childProgram) await(c ops.Call, a runArgs) (runResult, error) {
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	var match []string
	var exit ops.Opt[int64]
	var err error
	if a.Ready.Set {
		if match, err = p.awaitReady(ctx); err != nil {
			return runResult{}, err
		}
	}
	if a.Wait {
		if exit, err = p.awaitEnd(ctx, a.Exit, a.Ready.Set); err != nil {
			return runResult{}, err
		}
	}
	return runResult{Match: match, Ending: p.output.ending(exit)}, nil
}

// awaitEnd gives the program's exit status, with the verdict on it. wasReady only changes the words of a timeout.
func (p *childProgram) awaitEnd(ctx context.Context, wanted ops.Opt[int64], wasReady bool) (ops.Opt[int64], error) {
	select {
	case <-p.ended:
		return ops.Some(int64(p.status.ExitStatus())), p.judge(wanted)
	case <-ctx.Done():
		if wasReady {
			return noExit, ops.Errorf(ops.Timeout,
				"the program %s is ready, but has not ended (for a server, add wait: false)", p.name)
		}
		return noExit, ops.Errorf(ops.Timeout, "the program %s has not ended", p.name)
	}
}

// awaitReady waits until `ready` matches the output, and gives the groups of that match.
func (p *childProgram) awaitReady(ctx context.Context) ([]string, error) {
	// A line that is still being written could match too early, with half a port number.
	const quiet = 250 * time.Millisecond
	for {
		select {
		case <-p.output.matched:
			return p.output.groups, nil
		case <-time.After(quiet):
			p.output.matchUnfinished(quiet)
		case <-p.ended:
			return p.readyAtEnd()
		case <-ctx.Done():
			const hint = "on a pipe, C holds its output back until fflush"
			return nil, ops.Errorf(ops.Timeout,
				"ready matches nothing that the program %s has printed (%s)", p.name, hint)
		}
	}
}

// readyAtEnd is awaitReady for a program that has ended.
func (p *childProgram) readyAtEnd() ([]string, error) {
	if p.output.matchUnfinished(0) {
		return p.output.groups, nil
	}
	if err := p.judge(noExit); err != nil {
		return nil, fmt.Errorf("%w, before it was ready", err)
	}
	return nil, ops.Errorf(ops.Mismatch, "the program %s ended, and ready matches nothing that it printed", p.name)
}
