package gdr

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"scenariorunner/native/device"
)

// Error is a call that the library, or its emulation, refused.
type Error struct {
	Errno syscall.Errno
	// action is what was tried, and hint the likely remedy, if one is known.
	action, hint string
}

func (e *Error) Error() string {
	if e.hint == "" {
		return fmt.Sprintf("%s: %v", e.action, e.Errno)
	}
	return fmt.Sprintf("%s: %v (%s)", e.action, e.Errno, e.hint)
}

func (e *Error) Unwrap() error { return e.Errno }

// Native gives the library's code by name and number.
func (e *Error) Native() string { return fmt.Sprintf("%s (%d)", unix.ErrnoName(e.Errno), int(e.Errno)) }

func pinError(s device.Span, errno syscall.Errno) error {
	e := &Error{Errno: errno, action: fmt.Sprintf("pin %d bytes at %#x", s.Size, s.Address)}
	if errno == syscall.ENOMEM {
		e.hint = "the GPU's BAR1 window may be full: pin less at a time"
	}
	return e
}

func mapError(s device.Span, errno syscall.Errno) error {
	e := &Error{Errno: errno, action: fmt.Sprintf("map %d bytes at %#x", s.Size, s.Address)}
	switch {
	case errno == syscall.EAGAIN:
		e.hint = "the pin is mapped already: unmap it first, or pin the range again"
	case errno == syscall.EINVAL && s.Address%PageSize != 0:
		e.hint = "a mapped range must start on 64 KiB: see mem.view's align"
	}
	return e
}
