package proc

import (
	"fmt"
	"os"
	"sync"
	"syscall"

	"scenariorunner/native/proctree"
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
	// firstSearch is the search for the `ready` of proc.run, or nil.
	firstSearch *search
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

	// sent lists the signals that steps have sent to end the program while it ran. It changes under announcing.
	sent []syscall.Signal
	// unanswered is the signal that has asked the program to end, or 0. A wait that runs out has shown
	// that the program does not obey, and clears it.
	unanswered syscall.Signal
	// stopped lists the processes that steps have stopped and not continued.
	stopped proctree.Stopped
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
