package python

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/native/stack"
	"scenariorunner/native/stack/watch"
)

// Death says how an interpreter has ended.
type Death struct {
	// How is as in "was killed by SIGSEGV". For a hang it is "".
	How string
	// Native holds the native calls of the thread that crashed or hung, down to Python's own.
	// Its Signal is 0 unless there was a crash.
	Native stack.Trace
	// FaultAddress is the address that the thread could not reach, or 0.
	FaultAddress uint64
	// Threads holds the Python frames of each thread, the innermost first.
	// The first thread is the one that crashed or hung, and may have no frames.
	Threads [][]stack.Frame
	// Stuck holds, for a hang, the frames of the first thread that it was never seen to leave.
	Stuck []stack.Frame
}

func (d *Death) Error() string {
	if d.IsHang() {
		return "Python has not answered in time, and was killed"
	}
	return "Python " + d.How
}

// IsHang reports whether the interpreter was killed for overrunning a deadline.
func (d *Death) IsHang() bool { return d.How == "" }

// Death says how the interpreter has ended, or gives nil while it lives.
func (p *Interpreter) Death() *Death {
	select {
	case <-p.ended:
		return p.death
	default:
		return nil
	}
}

// awaitDeath runs beside the interpreter. A thread may crash while no request is under way,
// and the interpreter's peers must then see it die.
func (p *Interpreter) awaitDeath() {
	halted := make(chan watch.Halted, 1)
	go func() {
		if thread, err := watch.AwaitHalted(p.samples); err == nil {
			halted <- thread
		}
	}()

	select {
	case thread := <-halted:
		p.death = p.examine(thread)
	case <-p.process.Ended():
		p.death = &Death{How: p.howItEnded()}
	case <-p.killed:
		p.death = &Death{How: "was killed"}
	}
	p.process.Kill()
	close(p.ended)
}

func (p *Interpreter) howItEnded() string {
	end, err := p.process.Wait()
	switch {
	case err != nil:
		return "is lost: " + err.Error()
	case end.Signaled():
		return "was killed by " + unix.SignalName(end.Signal())
	default:
		return fmt.Sprintf("exited with status %d", end.ExitStatus())
	}
}

// examine reads the stacks of an interpreter of which one thread has halted.
func (p *Interpreter) examine(thread watch.Halted) *Death {
	// The thread sends one more byte once it has dumped the Python frames. After a bad crash it may never do so.
	_ = p.samples.SetReadDeadline(time.Now().Add(time.Second))
	_, _ = p.samples.Read(make([]byte, 1))

	runsPython := func(f stack.Frame) bool { return strings.HasPrefix(f.Function, "_PyEval_EvalFrame") }
	death := &Death{Native: thread.Trace(int(p.pid.Load()), runsPython), FaultAddress: thread.FaultAddress()}
	if signal := death.Native.Signal; signal != 0 {
		death.How = "was killed by " + unix.SignalName(signal)
	}
	return death.withDumps(parseDumps(p.readDumps()))
}

func (d *Death) withDumps(dumps []dump) *Death {
	if len(dumps) > 0 {
		d.Threads = dumps[len(dumps)-1]
		d.Stuck = neverLeft(dumps)
	}
	return d
}

// haltAsHung kills an interpreter that has overrun, and says where it was.
func (p *Interpreter) haltAsHung() *Death {
	// Several looks show which calls a busy thread never leaves.
	const looks = 256
	p.askForDumps(looks, 500*time.Millisecond)
	halt, _ := watch.GuestSignals()
	p.signalMainThread(halt)

	// A thread that is deep in a driver takes no signal.
	const patience = 3 * time.Second
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.kill()
		<-p.ended
	}
	// However it has ended by now, the hang came first.
	p.death.How = ""
	p.death.Native.Signal = 0
	return p.death
}

// askForDumps has the main thread dump the frames of all threads, up to count times within a time limit.
// The thread gets to run between two dumps, even on a busy machine.
func (p *Interpreter) askForDumps(count int, limit time.Duration) {
	const turn = 200 * time.Microsecond
	_, dumpSignal := watch.GuestSignals()
	deadline := time.Now().Add(limit)
	for i := 0; i < count && time.Now().Before(deadline); i++ {
		before := p.dumpedBytes()
		p.signalMainThread(dumpSignal)
		for p.dumpedBytes() == before && time.Now().Before(deadline) {
			time.Sleep(turn)
		}
		time.Sleep(turn)
	}
}

func (p *Interpreter) dumpedBytes() int64 {
	info, err := p.dumps.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

func (p *Interpreter) signalMainThread(signal unix.Signal) {
	if pid := int(p.pid.Load()); pid != 0 && p.Death() == nil {
		_ = unix.Tgkill(pid, pid, signal) // It may have died just now.
	}
}

func (p *Interpreter) readDumps() string {
	text, _ := io.ReadAll(io.NewSectionReader(p.dumps, 0, math.MaxInt32)) // A part is better than nothing.
	return string(text)
}
