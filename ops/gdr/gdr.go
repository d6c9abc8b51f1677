// Package gdr is the family of ops that reach GPU memory from the CPU, through GDRCopy.
package gdr

import (
	"cmp"
	"errors"
	"syscall"

	"scenariorunner/native/gdr"
	"scenariorunner/ops"
)

// Ops lists the family.
func Ops() []ops.Op {
	return []ops.Op{
		openOp, closeOp, pinOp, unpinOp, infoOp, mapOp, unmapOp,
		writeOp, readOp, fenceOp, allocOp, freeOp, benchOp,
	}
}

var errnoCodes = map[syscall.Errno]ops.Code{
	syscall.EAGAIN:  ops.Busy,
	syscall.EBUSY:   ops.Busy,
	syscall.ENOMEM:  ops.NoMemory,
	syscall.ENOTSUP: ops.Unsupported,
}

// withCode gives an error of the library the code of its errno. It leaves any other error as it is.
func withCode(err error) error {
	native, ok := errors.AsType[*gdr.Error](err)
	if !ok {
		return err
	}
	return &ops.Error{
		Code:    cmp.Or(errnoCodes[native.Errno], ops.Invalid),
		Message: err.Error(),
		Native:  native.Native(),
		Title:   "GDRCopy: " + native.Errno.Error(),
	}
}

// markEmulation marks the case as emulated, if GDRCopy or the device is.
func markEmulation(c ops.Call) {
	settings := c.Settings()
	if emulates(settings) || settings.EmulatedDevice {
		c.MarkEmulated()
	}
}
