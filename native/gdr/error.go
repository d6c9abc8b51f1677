package gdr

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"scenariorunner/native/device"
)

// Error is a call that the library, or its emulation, refused.
type Error struct {
	// Errno is the library's status. If that was a CUresult, it is the nearest errno.
	Errno syscall.Errno
	// cuResult names that CUresult, if there was one.
	cuResult string
	// action is the call that was tried, and hint the likely remedy, if one is known.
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
	if e.cuResult != "" {
		return e.cuResult
	}
	return fmt.Sprintf("%s (%d)", unix.ErrnoName(e.Errno), int(e.Errno))
}

// describeCUResult gives the name of a CUresult that a pin can return, and the nearest errno.
func describeCUResult(result int) (string, syscall.Errno) {
	switch result {
	case 1:
		return "CUDA_ERROR_INVALID_VALUE", syscall.EINVAL
	case 2:
		return "CUDA_ERROR_OUT_OF_MEMORY", syscall.ENOMEM
	case 801:
		return "CUDA_ERROR_NOT_SUPPORTED", syscall.ENOTSUP
	default:
		return "CUresult", syscall.EIO
	}
}

// pinError explains the status of a failed pin. In dma-buf mode the status is the CUDA driver's CUresult,
// but for three errnos of the library's own, whose numbers no CUresult has.
func pinError(s device.Span, status int, dmaBuf bool) error {
	e := &Error{Errno: syscall.Errno(status), action: fmt.Sprintf("pin %d bytes at %#x", s.Size, s.Address)}
	isErrno := e.Errno == syscall.ENOMEM || e.Errno == syscall.EINVAL || e.Errno == syscall.ENOTSUP
	if dmaBuf && !isErrno {
		name, errno := describeCUResult(status)
		e.Errno = errno
		e.cuResult = fmt.Sprintf("%s (%d)", name, status)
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
