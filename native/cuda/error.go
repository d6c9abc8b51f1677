//go:build cuda

package cuda

// #include <cuda.h>
import "C"

import (
	"errors"
	"fmt"
	"reflect"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
)

// driverError is the CUresult of a call that we made to the driver directly.
type driverError int

func (e driverError) Error() string {
	var text *C.char
	if C.cuGetErrorString(C.CUresult(e), &text) != C.CUDA_SUCCESS {
		return "unknown error"
	}
	return C.GoString(text)
}

// The errors that a launch explains.
const (
	errTooManyBlocks driverError = C.CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
	// errTrap is how a kernel ends after the instruction trap.
	errTrap driverError = C.CUDA_ERROR_LAUNCH_FAILED
)

func check(code C.CUresult) error {
	if code == C.CUDA_SUCCESS {
		return nil
	}
	return driverError(code)
}

func (e driverError) class() device.Class {
	switch e {
	case C.CUDA_ERROR_OUT_OF_MEMORY:
		return device.NoMemory
	case C.CUDA_ERROR_NOT_SUPPORTED,
		C.CUDA_ERROR_NOT_PERMITTED,
		C.CUDA_ERROR_NO_DEVICE,
		C.CUDA_ERROR_NO_BINARY_FOR_GPU,
		C.CUDA_ERROR_PEER_ACCESS_UNSUPPORTED,
		C.CUDA_ERROR_OPERATING_SYSTEM,
		C.CUDA_ERROR_DEVICE_UNAVAILABLE,
		C.CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
		C.CUDA_ERROR_JIT_COMPILATION_DISABLED:
		return device.Unsupported
	case C.CUDA_ERROR_INVALID_VALUE,
		C.CUDA_ERROR_INVALID_DEVICE,
		C.CUDA_ERROR_INVALID_CONTEXT,
		C.CUDA_ERROR_INVALID_HANDLE,
		C.CUDA_ERROR_MAP_FAILED,
		C.CUDA_ERROR_INVALID_IMAGE,
		C.CUDA_ERROR_INVALID_PTX,
		C.CUDA_ERROR_INVALID_SOURCE,
		C.CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
		C.CUDA_ERROR_NOT_FOUND,
		C.CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND,
		C.CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
		C.CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
		C.CUDA_ERROR_INVALID_CLUSTER_SIZE:
		return device.Invalid
	}
	// The rest are a kernel's faults and the hardware's. After an error that we
	// do not know, the context cannot be trusted either.
	return device.Fault
}

// asDriverError finds a CUresult in an error from our own calls, or from gorgonia.org/cu.
func asDriverError(err error) (driverError, bool) {
	if reflect.TypeOf(err) == reflect.TypeOf(cu.Unknown) { // cu does not export its type.
		return driverError(reflect.ValueOf(err).Int()), true
	}
	return errors.AsType[driverError](err)
}

// deviceError turns a driver's error into a [*device.Error]. Other errors, and nil, pass unchanged.
func deviceError(err error, doing string) error {
	code, ok := asDriverError(err)
	if !ok {
		return err
	}
	var name *C.char
	C.cuGetErrorName(C.CUresult(code), &name)
	return &device.Error{
		Class:   code.class(),
		Message: fmt.Sprintf("%s: %v", doing, code),
		Native:  fmt.Sprintf("%s (%d)", C.GoString(name), int(code)),
	}
}

func errHostMemory() error { return device.Errorf(device.Invalid, "a kernel cannot reach host memory") }
