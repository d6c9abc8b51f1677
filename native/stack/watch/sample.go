package watch

// #include "watch.h"
import "C"

import (
	"io"
	"syscall"
	"unsafe"

	"scenariorunner/native/stack/internal/unwind"
)

// sample is the state of one thread at one moment: watch_sample in Go's types.
type sample struct {
	thread int
	// signal is the signal of a crash, or 0.
	signal syscall.Signal
	// faulted says that the hardware raised the signal, at address.
	faulted bool
	address uint64
	// woken says that halting the thread cut a wait short.
	woken     bool
	registers unwind.Registers
}

// haltSignal halts a running thread, which then sends a sample. It releases a halted thread.
var haltSignal = syscall.Signal(C.watch_halt_signal())

func readSample(from io.Reader) (sample, error) {
	var raw C.watch_sample
	rawBytes := unsafe.Slice((*byte)(unsafe.Pointer(&raw)), unsafe.Sizeof(raw))
	if _, err := io.ReadFull(from, rawBytes); err != nil {
		return sample{}, err
	}
	s := sample{
		thread:  int(raw.thread),
		signal:  syscall.Signal(raw.signal),
		faulted: raw.code > 0,
		address: uint64(raw.address),
		woken:   raw.woken != 0,
	}
	s.registers.PC = uint64(raw.pc)
	for i, value := range raw.registers {
		s.registers.Values[i] = uint64(value)
	}
	return s, nil
}
