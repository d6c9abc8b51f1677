package worker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/native/stack"
)

const (
	// hangGrace is how long a worker that has overrun may take to start its report of where it is stuck.
	hangGrace = time.Second
	// goFatalStatus is the exit status of the Go runtime after a panic or a fatal signal.
	goFatalStatus = 2
	// lastLines is how many lines at the end of a worker's output may explain its death.
	lastLines = 100
)

// Lost is the error of a call that the worker did not survive.
type Lost struct {
	// Overran says that the worker was killed for taking too long.
	Overran bool
	// How says how the worker died, as in "was killed by SIGSEGV".
	How string
	// Title names the cause, as in [ops.Error].
	Title string
	// Stack is nil if the process left no frames.
	Stack *stack.Trace
}

func (l *Lost) Error() string {
	if l.Stack != nil {
		return fmt.Sprintf("the process %s (%s)", l.How, l.Title)
	}
	return "the process " + l.How
}

// lose explains an error of the worker's pipes: the worker has died, or has overrun and is killed now.
func (p *Process) lose(pipeErr error) *Lost {
	if !errors.Is(pipeErr, os.ErrDeadlineExceeded) || p.Exited() {
		return p.Death()
	}

	// A worker that sees the hang-up reports where it is stuck. A stopped worker sees nothing.
	p.hangUp()
	if !p.stopped {
		p.awaitEnd(hangGrace)
	}
	p.killAndWait()

	lost := &Lost{Overran: true, How: "was killed", Title: "a process does not answer"}
	trace := p.Log.trace()
	switch {
	case p.stopped:
		lost.Title = "a stopped process does not answer"
	case isOfCrash(trace):
		return p.Death()
	default:
		p.addStack(lost, "a hang", trace)
	}
	return lost
}

// isOfCrash reports whether a worker has reported its stack because of a signal, and not because of a hang.
func isOfCrash(trace *stack.Trace) bool {
	return trace != nil && trace.Signal != 0
}

// awaitEnd gives the process some time to end, and more if it has begun to report its stack.
func (p *Process) awaitEnd(limit time.Duration) (ended bool) {
	if clock.Await(p.exited, clock.Now().Add(limit)) {
		return true
	}
	return p.Log.trace() != nil && clock.Await(p.exited, clock.Now().Add(stack.Limit))
}

// Death waits for a process that is ending, and says how it died.
func (p *Process) Death() *Lost {
	ended := p.awaitEnd(launcherGrace)
	if !ended {
		p.killAndWait()
	}
	trace := p.Log.trace()
	output, _ := p.Log.Printed()
	cause := findCause(p.cmd.ProcessState.Sys().(syscall.WaitStatus), ended, trace, output)

	lost := &Lost{How: cause.how, Title: "a process " + cause.how}
	if report := sanitizerReport.FindStringSubmatch(Tail(output, lastLines)); report != nil {
		lost.How += " after a sanitizer's report: " + report[1]
		lost.Title += " after a sanitizer's report"
	}
	if thrown, found := cause.trace.Uncaught(output); found {
		lost.How = "was ended by an uncaught C++ exception, " + thrown.String()
		cause.event = "uncaught " + thrown.Type
	}
	if cause.event != "" {
		p.addStack(lost, cause.event, cause.trace)
	}
	return lost
}

// sanitizerReport matches the last report, with its place, of a sanitizer that ends the process.
var sanitizerReport = regexp.MustCompile(`(?m)(?s:.*)^(\S.*: runtime error: .*|SUMMARY: \w+Sanitizer: .*)`)

// causeOfDeath says how a worker died, and where if that is known.
type causeOfDeath struct {
	// how is as in [Lost].
	how string
	// event names the incident at the top of trace, such as "SIGSEGV". It is "" if there is no trace.
	event string
	trace *stack.Trace
}

// findCause weighs the evidence of a worker's death. ended is false if the worker had to be killed.
func findCause(status syscall.WaitStatus, ended bool, trace *stack.Trace, output string) causeOfDeath {
	switch {
	case isOfCrash(trace):
		// The worker's own report comes first, since a launcher's status may not tell.
		return causeOfDeath{how: killedBy(unix.SignalName(trace.Signal)), event: trace.Event(), trace: trace}
	case !ended:
		return causeOfDeath{how: "stopped speaking the worker's protocol"}
	case status.Signaled():
		return causeOfDeath{how: killedBy(unix.SignalName(status.Signal()))}
	case status.ExitStatus() == goFatalStatus && goReport.MatchString(output):
		return causeInGoReport(output)
	default:
		return causeOfDeath{how: fmt.Sprintf("exited with status %d", status.ExitStatus())}
	}
}

func killedBy(signal string) string { return "was killed by " + signal }

// goReport matches the Go runtime's last words. Its groups are a signal from outside, the signal of a fault,
// and the text of a panic.
var goReport = regexp.MustCompile(`(?m)^(?:(SIG[A-Z]+): .*\nPC=0x|\[signal (SIG[A-Z]+): |(?:panic|fatal error): (.*))`)

// causeInGoReport reads the last [goReport] in a worker's output.
func causeInGoReport(output string) causeOfDeath {
	reports := goReport.FindAllStringSubmatch(output, -1)
	last := reports[len(reports)-1]
	outsideSignal := last[1]
	faultSignal := last[2]
	panicText := last[3]
	if outsideSignal != "" {
		return causeOfDeath{how: killedBy(outsideSignal)}
	}

	cause := causeOfDeath{
		how:   "panicked: " + Tail(panicText, 1),
		event: cmp.Or(faultSignal, "a panic"),
		trace: &stack.Trace{Frames: stack.GoFrames(output)},
	}
	if faultSignal != "" {
		cause.how = killedBy(faultSignal)
	}
	return cause
}

// addStack gives a loss its stack, and the title that follows from the stack.
func (p *Process) addStack(lost *Lost, event string, trace *stack.Trace) {
	if trace == nil || len(trace.Frames) == 0 {
		return
	}
	lost.Stack = trace
	lost.Title = event + " " + trace.Where(p.contract.ReportsErrors, Tail(p.Log.Text(), lastLines))
}
