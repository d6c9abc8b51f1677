package ops

import "syscall"

// Signalable is a resource that proc.kill takes as its `program`.
type Signalable interface {
	Resource
	// Signal sends a signal, and reports whether the program was still running to get it.
	// It returns by the step's deadline.
	Signal(c Call, signal syscall.Signal) (delivered bool, err error)
}
