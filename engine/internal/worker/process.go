package worker

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/engine/internal/clock"
	"scenariorunner/ops"
)

const (
	// grace is the default of [Program.Grace].
	grace = 5 * time.Second
	// launcherGrace is how long a launcher may take to end by itself.
	launcherGrace = 3 * time.Second
)

// Process is the parent's end of one worker. Its calls must not overlap.
type Process struct {
	Log *Log
	// Banner is what a launcher printed before the worker's greeting.
	Banner string
	// Libraries holds the version of each library that it has loaded, by back end. A later load makes a new map.
	Libraries map[string]string

	program  *Program
	key      string
	cmd      *exec.Cmd
	launched bool
	pipes    pipes
	logPipe  *os.File
	reader   *bufio.Reader
	writer   *bufio.Writer
	encoder  *gob.Encoder
	decoder  *gob.Decoder
	exited   chan struct{}
	forget   func() bool

	// request and reply are those of the call under way. Gob would move locals to the heap.
	request Request
	reply   Reply

	stopped bool
	// piece holds part of a file on its way to the worker.
	piece []byte

	// signalMu keeps a signal from reaching a process that has taken the reaped one's id.
	signalMu sync.Mutex
	reaped   bool
}

// Call sends a request and waits for the reply. For the verb Handle, args and
// result point to the handler's structs. Any error is a [*Lost].
func (p *Process) Call(request Request, h ops.Handler, args, result any) (Reply, error) {
	limit := request.Limit
	if request.Verb == Settle || request.Verb == Drain || request.Verb == Audit || h != nil && h.Signature().Waits {
		limit = max(limit, limit+cmp.Or(p.program.Grace, grace))
	}
	start := clock.Now()
	p.pipes.setDeadline(start.Add(limit))
	p.request, p.reply = request, Reply{}
	reply := &p.reply
	var err error
	if h != nil {
		index, listed := p.program.index[h]
		if p.request.Handler = index; !listed {
			panic(fmt.Sprintf("%s is not among the Parts of its op", h.Signature().Name))
		}
	}
	if p.stopped {
		_, err = p.reader.Peek(1) // It cannot answer: this waits for the deadline, or for its death.
	} else if err = p.send(&p.request, args); err == nil {
		err = p.decoder.Decode(reply)
	}
	for err == nil && reply.Question != nil {
		err = p.respond(*reply.Question, args, start.Add(request.Limit))
		if *reply = (Reply{}); err == nil {
			err = p.decoder.Decode(reply)
		}
	}
	if err == nil && h != nil && reply.Error == nil {
		err = p.decoder.Decode(result)
	}
	if err != nil {
		return *reply, p.lose(err)
	}
	p.Log.keepUp()
	if reply.Loaded != nil {
		maps.Copy(reply.Loaded, p.Libraries)
		p.Libraries = reply.Loaded
	}
	return *reply, nil
}

func (p *Process) send(request *Request, args any) error {
	err := p.encoder.Encode(request)
	if err == nil && args != nil {
		err = p.encoder.Encode(args)
	}
	if err == nil {
		err = p.writer.Flush()
	}
	return err
}

// Signal has the worker kill or stop itself, or exit, and waits until it has.
func (p *Process) Signal(verb Verb, limit time.Duration) error {
	if p.stopped && verb == Stop {
		return nil
	}
	p.pipes.setDeadline(clock.Now().Add(limit))
	if p.stopped {
		// Whatever holds it kills it when the stream ends.
		_ = p.pipes.in.Close()
	} else if err := p.send(&Request{Verb: verb}, nil); err != nil {
		return p.lose(err)
	}
	_, err := p.reader.ReadByte()
	switch {
	case verb == Stop && err == nil:
		p.stopped = true
		return nil
	case verb == Stop || errors.Is(err, os.ErrDeadlineExceeded):
		return p.lose(err)
	default:
		_ = p.Death() // It was asked for.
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
	// An answer shows that it runs, and that the byte went alone to the process that held it.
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

// reap waits for the process, and takes down whatever it leaves in its group.
func (p *Process) reap() {
	for errors.Is(unix.Waitid(unix.P_PID, p.cmd.Process.Pid, nil, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
	p.signalMu.Lock()
	_ = unix.Kill(-p.cmd.Process.Pid, unix.SIGKILL)
	p.reaped = true
	p.signalMu.Unlock()
	_ = p.cmd.Wait() // ProcessState has the outcome.
	close(p.exited)
}

func (p *Process) signal(signal syscall.Signal) {
	p.signalMu.Lock()
	defer p.signalMu.Unlock()
	if !p.reaped {
		_ = unix.Kill(-p.cmd.Process.Pid, signal) // It may have ended by now.
	}
}

// kill ends the worker without waiting for it. A launcher first gets time to clean up.
func (p *Process) kill() {
	_ = p.pipes.in.Close()
	if !p.launched {
		p.signal(unix.SIGKILL)
		return
	}
	time.AfterFunc(launcherGrace/3, func() { p.signal(unix.SIGTERM) })
	time.AfterFunc(launcherGrace, func() {
		p.signal(unix.SIGKILL)
		_ = p.pipes.out.Close()
	})
}

// Retire ends the worker, and returns when it is gone.
func (p *Process) Retire() {
	// Unless it is frozen, it exits by itself at the end of its input, which lets profilers and sanitizers report.
	if _ = p.pipes.in.Close(); p.stopped {
		p.kill()
	}
	if !clock.Await(p.exited, clock.Now().Add(launcherGrace)) {
		p.kill()
		<-p.exited
	}
	p.forget()
	p.Log.handOver()
	closeAll(p.pipes.out, p.logPipe)
}

// KillWhen kills the worker if ctx ends before stop is called.
func (p *Process) KillWhen(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, p.kill)
}
