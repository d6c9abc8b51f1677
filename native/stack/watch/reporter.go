package watch

// #include "watch.h"
import "C"

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"scenariorunner/native/stack"
	"scenariorunner/native/stack/internal/symbols"
	"scenariorunner/native/stack/internal/unwind"
)

// reporter examines its parent process, whose threads are halted.
type reporter struct {
	pid   int
	space *unwind.Space
	// binaries caches the symbols of each module. It holds nil for a file that cannot be used.
	binaries map[*unwind.Module]*symbols.Binary
	// programPath is the image that both processes run.
	programPath string
	// Go's code lies from goStart up to goEnd, in the addresses of that file.
	goStart, goEnd uint64
}

// Report is the reporter's main function. mainThread is the argument that [Start] added.
func Report(mainThread string) error {
	first, err := readSample(os.Stdin)
	if err != nil {
		return fmt.Errorf("read the state of the process: %w", err)
	}
	r := &reporter{pid: os.Getppid(), binaries: map[*unwind.Module]*symbols.Binary{}}
	r.space, err = openSpace(r.pid, os.NewFile(C.WATCH_MEMORY_FD, "memory"))
	if err != nil {
		return err
	}
	if err := r.findGoCode(); err != nil {
		return err
	}
	if first.signal != 0 {
		r.reportCrash(first)
		return nil
	}
	mainID, err := strconv.Atoi(mainThread)
	if err != nil {
		return err
	}
	r.reportHang(mainID, first.thread)
	return nil
}

func openSpace(pid int, memory io.ReaderAt) (*unwind.Space, error) {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	if err != nil {
		return nil, err
	}
	return unwind.NewSpace(memory, string(maps)), nil
}

// findGoCode locates Go's code in the parent's image, by looking at the reporter's own copy.
func (r *reporter) findGoCode() error {
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return err
	}
	own, err := openSpace(os.Getpid(), memory)
	if err != nil {
		return err
	}
	start, end := goCode()
	program := own.Module(uint64(start))
	r.programPath = program.Path
	r.goStart = uint64(start) - program.Bias
	r.goEnd = uint64(end) - program.Bias
	return memory.Close()
}

func (r *reporter) reportCrash(s sample) {
	trace := stack.Trace{Signal: s.signal}
	if s.faulted {
		fmt.Fprintf(os.Stderr, "%s: %s, at the address %#x\n", unix.SignalName(s.signal), s.signal, s.address)
	}
	if s.faulted && s.signal == unix.SIGSEGV {
		trace.BadCall = r.space.Module(s.registers.PC) == nil
		trace.Overflow = !trace.BadCall && r.overflowed(s)
	}
	calls, _ := r.walk(s)
	// Line tables can take long to read, so the names go first.
	trace.Frames = r.frames(calls, namesOnly)
	trace.Print()
	trace.Frames = r.frames(calls, withSource)
	trace.Print()
}

// overflowed reports whether a thread faulted because it ran out of stack.
func (r *reporter) overflowed(s sample) bool {
	const nearby = 64 << 10
	stackPointer := s.registers.Values[unwind.SP]
	distance := int64(s.address - stackPointer)
	if distance < -nearby || distance >= nearby {
		return false
	}
	// A write that runs off a local array, and over the stack's top, is as near but no overflow.
	return s.address < stackPointer || !r.space.Writable(stackPointer)
}

// walk gives a thread's native calls, and whether Go code made the outermost call.
func (r *reporter) walk(s sample) (calls []uint64, fromGo bool) {
	const mostCalls = 1024
	calls = r.space.Walk(s.registers, mostCalls)
	for i, address := range calls {
		if r.isGoCode(address) {
			return calls[:i], true
		}
	}
	return calls, false
}

func (r *reporter) isGoCode(address uint64) bool {
	m := r.space.Module(address)
	offset := address - m.Bias
	return m.Path == r.programPath && offset >= r.goStart && offset < r.goEnd
}
