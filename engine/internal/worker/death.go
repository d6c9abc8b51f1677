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

// hangGrace is how long a worker that has overrun may take to start telling where it is stuck.
const hangGrace = time.Second

// Lost is the error of a call that the worker did not survive.
type Lost struct {
	// Overran says that it was killed for taking too long. How says how it died, as in "was killed by SIGSEGV".
	Overran bool
	How     string
	// Title names the cause, as [ops.Error] has it.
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

func (p *Process) lose(err error) *Lost {
	if !errors.Is(err, os.ErrDeadlineExceeded) || p.Exited() {
		return p.Death()
	}
	if _ = p.pipes.in.Close(); !p.stopped {
		p.awaitEnd(hangGrace)
	}
	p.kill()
	<-p.exited
	lost := &Lost{Overran: true, How: "was killed", Title: "a process does not answer"}
	if trace := p.Log.trace(); p.stopped {
		lost.Title = "a stopped process does not answer"
	} else if trace != nil && trace.Signal != 0 {
		return p.Death()
	} else {
		p.explain(lost, "a hang", trace)
	}
	return lost
}

// awaitEnd gives the process some time to end, and more if it has begun to report its stack.
func (p *Process) awaitEnd(limit time.Duration) bool {
	return clock.Await(p.exited, clock.Now().Add(limit)) || p.Log.trace() != nil && clock.Await(p.exited, clock.Now().Add(stack.Limit))
}

// goReport is how the Go runtime tells of a signal from outside, a fault or a panic, before it exits with status 2.
var goReport = regexp.MustCompile(`(?m)^(?:(SIG[A-Z]+): .*\nPC=0x|\[signal (SIG[A-Z]+): |(?:panic|fatal error): (.*))`)

// sanitizerReport matches the last report, with its place, of a sanitizer that ends the process.
var sanitizerReport = regexp.MustCompile(`(?m)(?s:.*)^(\S.*: runtime error: .*|SUMMARY: \w+Sanitizer: .*)`)

// Death waits for a process that is ending, and says how it died.
func (p *Process) Death() *Lost {
	ended := p.awaitEnd(launcherGrace)
	if !ended {
		p.kill()
		<-p.exited
	}
	status, trace := p.cmd.ProcessState.Sys().(syscall.WaitStatus), p.Log.trace()
	text, _ := p.Log.Printed()
	how, event := fmt.Sprintf("exited with status %d", status.ExitStatus()), ""
	switch reports := goReport.FindAllStringSubmatch(text, -1); {
	case trace != nil && trace.Signal != 0:
		// A launcher's status may not tell.
		how, event = "was killed by "+unix.SignalName(trace.Signal), trace.Event()
	case !ended:
		how = "stopped speaking the worker's protocol"
	case status.Signaled():
		how = "was killed by " + unix.SignalName(status.Signal())
	case reports != nil && status.ExitStatus() == 2:
		report := reports[len(reports)-1]
		if how = "panicked: " + Tail(report[3], 1); report[1]+report[2] != "" {
			how = "was killed by " + report[1] + report[2]
		}
		if report[1] == "" {
			event, trace = cmp.Or(report[2], "a panic"), &stack.Trace{Frames: stack.GoFrames(text)}
		}
	}
	lost := &Lost{How: how, Title: "a process " + how}
	if report := sanitizerReport.FindStringSubmatch(Tail(text, 100)); report != nil {
		lost.How += " after a sanitizer's report: " + report[1]
		lost.Title += " after a sanitizer's report"
	}
	if event != "" {
		p.explain(lost, event, trace)
	}
	return lost
}

// explain gives a loss its stack, and the title that follows from it.
func (p *Process) explain(lost *Lost, event string, trace *stack.Trace) {
	if trace != nil && len(trace.Frames) > 0 {
		lost.Stack, lost.Title = trace, event+" "+trace.Where(p.program.ReportsErrors, Tail(p.Log.Text(), 100))
	}
}
