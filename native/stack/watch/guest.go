package watch

import (
	"embed"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/native/stack"
	"scenariorunner/native/stack/internal/symbols"
	"scenariorunner/native/stack/internal/unwind"
)

// This file reads the stack of a guest: a child process that is not the runner's own image, and
// that has loaded the library of guest/guest.c. A thread of it that crashes sends a sample, and halts.

//go:embed guest/*.so
var guestLibraries embed.FS

// GuestLibrary gives the library that a guest loads.
func GuestLibrary() ([]byte, error) {
	return guestLibraries.ReadFile("guest/" + runtime.GOARCH + ".so")
}

// GuestSignals gives the signal that halts a thread of a guest as a crash would,
// and the signal that a halted thread then raises so that the guest dumps its own state.
func GuestSignals() (halt, dump syscall.Signal) { return haltSignal, haltSignal - 1 }

// Halted is a thread of a guest that has crashed, or has taken the halting signal.
type Halted struct{ sample sample }

// AwaitHalted waits for a guest's first sample.
func AwaitHalted(samples io.Reader) (Halted, error) {
	s, err := readSample(samples)
	return Halted{s}, err
}

// FaultAddress gives the address that the thread could not reach, or 0.
func (h Halted) FaultAddress() uint64 { return h.sample.address }

// Trace gives the thread's native calls, up to the first for which isEnd holds. pid is the guest's.
// A guest whose memory cannot be read has a trace without frames.
func (h Halted) Trace(pid int, isEnd func(stack.Frame) bool) stack.Trace {
	trace := stack.Trace{Signal: h.sample.signal}
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
	if err != nil {
		return trace
	}
	defer func() { _ = memory.Close() }()
	space, err := openSpace(pid, memory)
	if err != nil {
		return trace
	}
	r := &reporter{pid: pid, space: space, binaries: map[*unwind.Module]*symbols.Binary{}}
	if h.sample.faulted && h.sample.signal == unix.SIGSEGV {
		trace.BadCall = space.Module(h.sample.registers.PC) == nil
		trace.Overflow = !trace.BadCall && r.overflowed(h.sample)
	}

	calls := space.Walk(h.sample.registers, stack.MaxFrames)
	// By names only, each call has one frame.
	trace.Frames = r.frames(calls, namesOnly)
	if end := slices.IndexFunc(trace.Frames, isEnd); end >= 0 {
		calls = calls[:end]
		trace.Frames = trace.Frames[:end]
	}

	// The line tables of a large library take too long to read.
	const patience = 1500 * time.Millisecond
	detailed := make(chan []stack.Frame, 1)
	go func() { detailed <- r.frames(calls, withSource) }()
	select {
	case trace.Frames = <-detailed:
	case <-time.After(patience):
	}
	return trace
}
