package watch

// #include "watch.h"
import "C"

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"scenariorunner/native/stack"
	"scenariorunner/native/stack/internal/symbols"
	"scenariorunner/native/stack/internal/unwind"
)

// sample is one thread at one moment.
type sample struct {
	thread    int
	signal    syscall.Signal
	address   uint64
	faulted   bool
	woken     bool
	registers unwind.Registers
}

var haltSignal = syscall.Signal(C.watch_halt_signal())

func readSample(from io.Reader) (sample, error) {
	var raw C.watch_sample
	_, err := io.ReadFull(from, unsafe.Slice((*byte)(unsafe.Pointer(&raw)), unsafe.Sizeof(raw)))
	s := sample{thread: int(raw.thread), signal: syscall.Signal(raw.signal), address: uint64(raw.address), faulted: raw.code > 0, woken: raw.woken != 0}
	s.registers.PC = uint64(raw.pc)
	for i, value := range raw.registers {
		s.registers.Values[i] = uint64(value)
	}
	return s, err
}

// reporter looks at its parent, whose threads stand still.
type reporter struct {
	pid      int
	space    *unwind.Space
	binaries map[*unwind.Module]*symbols.Binary
	// program is the path of the image that both run. Go's code lies between goStart and goEnd of that file.
	program        string
	goStart, goEnd uint64
}

// Report is the reporter's main function.
func Report(mainThread string) error {
	first, err := readSample(os.Stdin)
	if err != nil {
		return fmt.Errorf("read the state of the process: %w", err)
	}
	r := &reporter{pid: os.Getppid(), binaries: map[*unwind.Module]*symbols.Binary{}}
	if r.space, err = openSpace(r.pid, os.NewFile(C.WATCH_MEMORY_FD, "memory")); err != nil {
		return err
	}
	if err := r.findGoCode(); err != nil {
		return err
	}
	if first.signal != 0 {
		r.crash(first)
		return nil
	}
	main, err := strconv.Atoi(mainThread)
	if err == nil {
		r.hang(main, first.thread)
	}
	return err
}

func openSpace(pid int, memory io.ReaderAt) (*unwind.Space, error) {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	return unwind.NewSpace(memory, string(maps)), err
}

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
	r.program, r.goStart, r.goEnd = program.Path, uint64(start)-program.Bias, uint64(end)-program.Bias
	return memory.Close()
}

func (r *reporter) crash(s sample) {
	const nearby = 64 << 10
	trace := stack.Trace{Signal: s.signal}
	if s.faulted {
		fmt.Fprintf(os.Stderr, "%s: %s, at the address %#x\n", unix.SignalName(s.signal), s.signal, s.address)
	}
	if s.faulted && s.signal == unix.SIGSEGV {
		trace.BadCall = r.space.Module(s.registers.PC) == nil
		// A write that runs off a local array, and over the stack's top, is as near but no overflow.
		sp := s.registers.Values[unwind.SP]
		trace.Overflow = !trace.BadCall && s.address-sp+nearby < 2*nearby && (s.address < sp || !r.space.Writable(sp))
	}
	calls, _ := r.walk(s)
	// Line tables can take long to read, so the names go first.
	for _, withSource := range []bool{false, true} {
		trace.Frames = r.name(calls, withSource)
		trace.Print()
	}
}

// walk gives a thread's native calls, and whether it was Go that made the outermost.
func (r *reporter) walk(s sample) (calls []uint64, fromGo bool) {
	const deepest = 1024
	calls = r.space.Walk(s.registers, deepest)
	for i, address := range calls {
		if m := r.space.Module(address); m.Path == r.program && address-m.Bias >= r.goStart && address-m.Bias < r.goEnd {
			return calls[:i], true
		}
	}
	return calls, false
}

func (r *reporter) name(calls []uint64, withSource bool) (frames []stack.Frame) {
	known := map[uint64][]stack.Frame{}
	for _, address := range calls[:min(len(calls), stack.MaxFrames)] {
		if known[address] == nil {
			known[address] = r.framesAt(address, withSource)
		}
		frames = append(frames, known[address]...)
	}
	return frames[:min(len(frames), stack.MaxFrames)]
}

func (r *reporter) framesAt(address uint64, withSource bool) (frames []stack.Frame) {
	m := r.space.Module(address)
	binary, offset := r.binary(m), address-m.Bias
	if withSource {
		frames = binary.Source(offset)
	}
	if frames == nil {
		frames = []stack.Frame{{Function: binary.Function(offset)}}
	}
	for i := range frames {
		if frames[i].Library = "[anonymous]"; m.Path != "" {
			frames[i].Library = filepath.Base(strings.TrimSuffix(m.Path, " (deleted)"))
		}
		if frames[i].Line == 0 {
			frames[i].Offset = fmt.Sprintf("%#x", offset)
		}
	}
	return frames
}

// binary opens a module's file. It gives nil if that is no longer the file that was loaded.
func (r *reporter) binary(m *unwind.Module) *symbols.Binary {
	if binary, known := r.binaries[m]; known {
		return binary
	}
	r.binaries[m] = nil
	path := m.Path
	if path == r.program {
		path = "/proc/self/exe"
	} else if strings.HasPrefix(path, "/memfd:") {
		path = r.descriptorOf(path)
	}
	file, err := os.Open(path)
	if err != nil || !filepath.IsAbs(path) {
		return nil
	}
	// These bytes hold the headers and the build's id.
	var stored, loaded [1024]byte
	_, _ = file.ReadAt(stored[:], 0)
	_, _ = r.space.Memory.ReadAt(loaded[:], int64(m.Base))
	if parsed, err := elf.NewFile(file); err == nil && bytes.Equal(stored[:], loaded[:]) {
		r.binaries[m] = symbols.New(parsed)
	}
	return r.binaries[m]
}

// descriptorOf gives a path to a file that the process has open, and that has no name on any disk.
func (r *reporter) descriptorOf(name string) string {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", r.pid))
	for _, path := range paths {
		if target, _ := os.Readlink(path); target == name {
			return path
		}
	}
	return ""
}
