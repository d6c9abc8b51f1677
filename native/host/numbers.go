package host

/*
#include "numbers.h"

void host_generate_numbers(void *to, Numbers n, uint64_t first, uint64_t count);
*/
import "C"

import (
	"unsafe"

	"scenariorunner/native/device"
)

// FillNumbers writes whole elements to a span, starting with the element of index first.
func FillNumbers(to device.Span, n device.Numbers, first int64) error {
	if err := CheckNumbers(to, n); err != nil {
		return err
	}
	if err := Commit(to); err != nil {
		return err
	}
	GenerateNumbers(Bytes(to), n, first)
	return nil
}

// CheckNumbers refuses numbers that cannot fill a span.
func CheckNumbers(to device.Span, n device.Numbers) error {
	if n.Kind > device.Normal || CheckElements(to.Size, n.Size) != nil {
		return device.Errorf(device.Invalid,
			"numbers of kind %d and size %d cannot fill %d bytes", n.Kind, n.Size, to.Size)
	}
	return nil
}

// GenerateNumbers is [FillNumbers] for any bytes.
func GenerateNumbers(to []byte, n device.Numbers, first int64) {
	native := C.Numbers{
		kind:          C.uint32_t(n.Kind),
		size:          C.uint32_t(n.Size),
		exponent_bits: C.uint32_t(n.ExponentBits),
		seed:          C.uint64_t(n.Seed),
		base:          C.uint64_t(n.Base),
		_range:        C.uint64_t(n.Range),
		offset:        C.double(n.Offset),
		scale:         C.double(n.Scale),
		low:           C.double(n.Low),
		high:          C.double(n.High),
	}
	count := int64(len(to)) / n.Size
	C.host_generate_numbers(unsafe.Pointer(unsafe.SliceData(to)), native, C.uint64_t(first), C.uint64_t(count))
}
