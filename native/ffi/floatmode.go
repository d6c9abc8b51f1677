package ffi

// #include "floatmode.h"
import "C"

import "runtime"

// FloatMode is the floating-point mode of foreign code, kept apart from the program's own.
// Otherwise, merely to load a library built with -ffast-math would make our comparisons take denormals for zero.
type FloatMode struct {
	registers C.float_mode
}

// DefaultFloatMode gives the mode that a program starts in.
func DefaultFloatMode() FloatMode { return FloatMode{C.current_float_mode()} }

// During runs f in the mode, and keeps any change that f makes to the mode.
func (m *FloatMode) During(f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.swap_float_mode(&m.registers)
	f()
	C.swap_float_mode(&m.registers)
}
