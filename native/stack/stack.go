// Package stack describes where a process crashed or hung, and names the cause.
// The package watch takes such a trace, in the process itself.
package stack

import (
	"fmt"
	"path"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Limit is the longest that a process lives on to report its stack.
const Limit = 5 * time.Second

// MaxFrames is how many frames a trace keeps, from the innermost.
const MaxFrames = 64

// CgoPrefix starts the name of the glue through which Go calls a C function.
const CgoPrefix = "C."

// Frame is one call, with as much as its binary tells.
type Frame struct {
	Function string `json:"function,omitempty"`
	// Library is the name of the binary's file.
	Library string `json:"library,omitempty"`
	// Offset is the address within the binary, as addr2line takes it. It is set where Line is not.
	Offset string `json:"offset,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	// Inlined says that the compiler made this call part of the next frame.
	Inlined bool `json:"inlined,omitempty"`
}

// String gives a line such as "read_tag (libtags.so, tag.c:12)".
func (f Frame) String() string {
	place := f.Library
	switch {
	case f.Line > 0:
		place += fmt.Sprintf(", %s:%d", path.Base(f.File), f.Line)
	case f.Offset != "":
		place += "+" + f.Offset
	}
	if f.Function == "" {
		return place
	}
	return fmt.Sprintf("%s (%s)", f.Function, place)
}

// Trace is a process's report of its own crash or hang.
type Trace struct {
	// Signal is the signal that killed the process. It is 0 for a hang or a panic.
	Signal syscall.Signal
	// Overflow says that the thread ran out of stack.
	Overflow bool
	// BadCall says that the thread jumped to an address that holds no code.
	BadCall bool
	// Frames has the innermost first.
	Frames []Frame
	// Began is when the [Sieve] read the process's first trace.
	Began time.Time `json:"-"`
}

// Event says what a crash was, as in "SIGSEGV".
func (t *Trace) Event() string {
	name := unix.SignalName(t.Signal)
	switch {
	case t.Overflow:
		return name + " from a stack overflow"
	case t.BadCall:
		return name + " from a call through a bad pointer"
	default:
		return name
	}
}

// Precedes reports whether both are crashes, and t came first. Either may be nil.
func (t *Trace) Precedes(other *Trace) bool {
	return t.isCrash() && other.isCrash() && t.Began.Before(other.Began)
}

func (t *Trace) isCrash() bool {
	return t != nil && t.Signal != 0
}
