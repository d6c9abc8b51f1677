package python

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"scenariorunner/native/stack"
)

// message is a notice, or else the reply to the request.
type message struct {
	Notice
	Result    any
	Refusal   *Refusal
	Exception *Exception
}

// Notice is news that the interpreter sends unasked. One field is set.
type Notice struct {
	// File is the absolute path of a local module that is about to run.
	File string
	// Package is the name and the version of an installed package that is about to be imported.
	Package string
	// Background is an exception that has ended a thread or a task.
	Background *Exception
}

// Exception is an exception that the user's code has not caught.
type Exception struct {
	// Class is the name of its class, and Words the first line of its text.
	Class, Words string
	// Traceback is as Python prints it, with the exception's causes.
	Traceback string
	// Frames has the innermost first, and Statement is the source of that frame's line.
	Frames    []stack.Frame
	Statement string
	// Where is "thread" or "task" for an exception in the background.
	Where string
}

func (e *Exception) Error() string {
	if e.Words == "" {
		return e.Class
	}
	return e.Class + ": " + e.Words
}

// Refusal is the child's own answer that it cannot carry out a request.
type Refusal struct {
	// Code is an error code of a step, or "mistake" or "lacking".
	Code                     string
	Title, Message, Argument string
	// Exception is what the user's code has raised because of a fault of the GPU, or nil.
	Exception *Exception
}

func (r *Refusal) Error() string { return r.Message }

// Drop lets go of an object, at the start of the next request.
func (p *Interpreter) Drop(id int64) { p.dropped = append(p.dropped, strconv.FormatInt(id, 10)) }

// HasDrops reports whether objects wait for the next request, to be let go of.
func (p *Interpreter) HasDrops() bool { return len(p.dropped) > 0 }

// Ask calls a handler of child/main.py. with holds its keyword arguments, and may be nil or a [json.RawMessage].
// The reply is decoded into result, unless that is nil or the reply is None. The error is
// an [*Exception], a [*Refusal] or a [*Death]. An interpreter that overruns the deadline is killed.
// The deadline may move, so it is a function. With nil there is none.
func (p *Interpreter) Ask(op string, with, result any, deadline func() time.Time) error {
	line, err := p.requestLine(op, with)
	if err != nil {
		return err
	}
	p.asking.Store(true)
	defer p.asking.Store(false)
	_, _ = p.requests.Write(line) // If the interpreter has gone, the wait finds out how.

	reply, err := p.awaitReply(result, deadline)
	switch {
	case err != nil:
		return err
	case reply.Refusal != nil:
		reply.Refusal.Exception = reply.Exception
		return reply.Refusal
	case reply.Exception != nil:
		return reply.Exception
	default:
		return nil
	}
}

// requestLine gives a request as a list: the handler, the ids of the objects to drop first, and the arguments.
func (p *Interpreter) requestLine(op string, with any) ([]byte, error) {
	arguments, isEncoded := with.(json.RawMessage)
	if !isEncoded {
		var err error
		if arguments, err = json.Marshal(with); err != nil {
			return nil, err
		}
	}
	line := fmt.Appendf(nil, `["%s",[%s],%s]`+"\n", op, strings.Join(p.dropped, ","), []byte(arguments))
	p.dropped = p.dropped[:0]
	return line, nil
}

// Poll takes the notices that have come, and waits for none.
func (p *Interpreter) Poll() {
	for p.read(0) {
		_, _ = p.takeMessages(nil) // No request is under way, so there is no reply.
	}
}

func (p *Interpreter) awaitReply(result any, deadline func() time.Time) (*message, error) {
	// A process that Python has forked may keep the pipe open, so the end of the pipe is no sure sign of a death.
	const lookEvery = 10 * time.Millisecond
	for {
		if p.read(lookEvery) {
			if reply, err := p.takeMessages(result); reply != nil || err != nil {
				return reply, err
			}
		} else if death := p.Death(); death != nil {
			return nil, death
		}
		if deadline != nil && time.Now().After(deadline()) {
			death := p.haltAsHung()
			p.Poll()
			return nil, death
		}
	}
}

// read waits for the interpreter to send something, and reports whether it has.
func (p *Interpreter) read(patience time.Duration) bool {
	descriptor := int(p.messages.Fd())
	if !awaitInput(descriptor, patience) {
		return false
	}
	const chunk = 64 << 10
	p.unread = slices.Grow(p.unread, chunk)
	size := len(p.unread)
	n, _ := unix.Read(descriptor, p.unread[size:size+chunk])
	if n <= 0 {
		time.Sleep(patience) // The pipe has ended, and the news of the death is on its way.
		return false
	}
	p.unread = p.unread[:size+n]
	p.hasLine = p.hasLine || bytes.IndexByte(p.unread[size:], '\n') >= 0
	return true
}

// awaitInput reports whether a descriptor can be read, within some time.
func awaitInput(descriptor int, patience time.Duration) bool {
	waiting := [1]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLIN}}
	// Most replies come within moments. If Go's scheduler knew of that wait, it would wake further threads for nothing.
	moment := unix.NsecToTimespec(min(patience, 200*time.Microsecond).Nanoseconds())
	ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL,
		uintptr(unsafe.Pointer(&waiting)), 1, uintptr(unsafe.Pointer(&moment)), 0, 0, 0)
	if errno == 0 && ready > 0 {
		return true
	}
	count, _ := unix.Poll(waiting[:], int(patience.Milliseconds())) // A signal only cuts the wait short.
	return count > 0
}

// takeMessages hands on the notices among the lines that have been read, and gives the reply if that has come too.
// The reply's Result is decoded into result.
func (p *Interpreter) takeMessages(result any) (reply *message, err error) {
	if !p.hasLine {
		return nil, nil
	}
	end := bytes.LastIndexByte(p.unread, '\n') + 1
	for line := range bytes.Lines(p.unread[:end]) {
		m := &message{Result: result}
		if decodeErr := json.Unmarshal(line, m); decodeErr != nil {
			err = fmt.Errorf("something in Python has written to the runner's own descriptor: %w", decodeErr)
			continue
		}
		markAsPython(m.Exception)
		markAsPython(m.Background)
		if m.Notice != (Notice{}) {
			p.onNotice(m.Notice)
		} else {
			reply = m
		}
	}
	p.unread = slices.Delete(p.unread, 0, end)
	p.hasLine = false
	return reply, err
}

// markAsPython names the library of an exception's frames. The exception may be nil.
func markAsPython(e *Exception) {
	if e == nil {
		return
	}
	for i := range e.Frames {
		e.Frames[i].Library = Library
	}
}
