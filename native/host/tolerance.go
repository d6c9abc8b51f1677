package host

// #include "bytes.h"
import "C"

import (
	"unsafe"

	"scenariorunner/native/device"
)

// DiffWithin finds the elements of actual that are further from those of expected than a tolerance allows.
func DiffWithin(actual, expected []byte, t device.Tolerance) (device.Difference, error) {
	if len(actual) != len(expected) {
		return device.Difference{}, device.Errorf(device.Invalid,
			"comparison of %d bytes with %d", len(actual), len(expected))
	}
	if err := CheckElements(int64(len(actual)), t.Size); err != nil {
		return device.Difference{}, err
	}
	native := C.Tolerance{
		atol:          C.double(t.Atol),
		rtol:          C.double(t.Rtol),
		ulp:           C.uint64_t(t.Ulp),
		kind:          C.uint32_t(t.Kind),
		size:          C.uint32_t(t.Size),
		exponent_bits: C.uint32_t(t.ExponentBits),
	}
	a, b := unsafe.Pointer(unsafe.SliceData(actual)), unsafe.Pointer(unsafe.SliceData(expected))
	return difference(C.host_diff_within(a, b, C.size_t(len(actual)), native)), nil
}
