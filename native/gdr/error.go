package gdr

import (
	"cmp"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"scenariorunner/native/device"
)

// Error is a call that the library, or its emulation, refused.
type Error struct {
	// Errno is what the library returned, or the nearest to the CUresult that it returned.
	Errno syscall.Errno
	// cuResult names that CUresult, if there was one.
	cuResult string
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
func (e *Error) Native() string {
	return cmp.Or(e.cuResult, fmt.Sprintf("%s (%d)", unix.ErrnoName(e.Errno), int(e.Errno)))
}

var cuResults = map[int]struct {
	name  string
	errno syscall.Errno
}{
	1:   {"CUDA_ERROR_INVALID_VALUE", syscall.EINVAL},
	2:   {"CUDA_ERROR_OUT_OF_MEMORY", syscall.ENOMEM},
	801: {"CUDA_ERROR_NOT_SUPPORTED", syscall.ENOTSUP},
}

// pinError takes what a pin returned. In dma-buf mode that is the CUDA driver's CUresult,
// but for three errnos of the library's own, whose numbers no CUresult has.
func pinError(s device.Span, status int, dmaBuf bool) error {
	e := &Error{Errno: syscall.Errno(status), action: fmt.Sprintf("pin %d bytes at %#x", s.Size, s.Address)}
	if dmaBuf && e.Errno != syscall.ENOMEM && e.Errno != syscall.EINVAL && e.Errno != syscall.ENOTSUP {
		known := cuResults[status]
		e.Errno, e.cuResult = cmp.Or(known.errno, syscall.EIO), fmt.Sprintf("%s (%d)", cmp.Or(known.name, "CUresult"), status)
	}
	if e.Errno == syscall.ENOMEM {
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
