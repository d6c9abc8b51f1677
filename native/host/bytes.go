// Package host allocates, fills, copies and compares memory that the CPU can
// address, outside Go's heap. It is safe for concurrent use, and its errors
// about memory wrap a [*device.Error].
package host

/*
#cgo CFLAGS: -O3
#include <string.h>
#include "bytes.h"
*/
import "C"

import (
	"unsafe"

	"scenariorunner/native/device"
)

func pointer(s device.Span) unsafe.Pointer { return unsafe.Add(nil, s.Address) }

// Bytes gives the span's own bytes, which are valid until it is freed.
func Bytes(s device.Span) []byte {
	if s.Size == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(pointer(s)), s.Size)
}

// Copy moves bytes between equal spans, which may overlap.
func Copy(to, from device.Span) error {
	if to.Size != from.Size {
		return device.Errorf(device.Invalid, "copy of %d bytes into %d", from.Size, to.Size)
	}
	if err := Commit(to); err != nil {
		return err
	}
	if to.Size > 0 {
		C.memmove(pointer(to), pointer(from), C.size_t(to.Size))
	}
	return nil
}

// Fill writes a pattern to a span.
func Fill(to device.Span, p device.Pattern) error {
	if err := CheckPattern(p); err != nil {
		return err
	}
	if err := Commit(to); err != nil {
		return err
	}
	Generate(Bytes(to), p, 0)
	return nil
}

// Generate writes part of a pattern, starting with its byte at offset.
func Generate(to []byte, p device.Pattern, offset int64) {
	if len(to) > 0 {
		C.host_generate(unsafe.Pointer(&to[0]), C.size_t(len(to)), nativePattern(p), C.uint64_t(offset))
	}
}

// Diff compares two equal spans bit for bit, as elements of 1, 2, 4 or 8 bytes.
func Diff(a, b device.Span, elementSize int64) (device.Difference, error) {
	if a.Size != b.Size {
		return device.Difference{}, device.Errorf(device.Invalid, "comparison of %d bytes with %d", a.Size, b.Size)
	}
	if err := CheckElements(a.Size, elementSize); err != nil {
		return device.Difference{}, err
	}
	found := C.host_diff(pointer(a), pointer(b), C.size_t(a.Size), C.size_t(elementSize))
	return difference(found), nil
}

// DiffPattern is [Diff] against the bytes that [Fill] would write.
func DiffPattern(a device.Span, p device.Pattern, elementSize int64) (device.Difference, error) {
	if err := CheckPattern(p); err != nil {
		return device.Difference{}, err
	}
	if err := CheckElements(a.Size, elementSize); err != nil {
		return device.Difference{}, err
	}
	found := C.host_diff_pattern(pointer(a), nativePattern(p), C.size_t(a.Size), C.size_t(elementSize))
	return difference(found), nil
}

// CheckPattern refuses a pattern of an unknown kind.
func CheckPattern(p device.Pattern) error {
	if p.Kind > device.Seeded {
		return device.Errorf(device.Invalid, "unknown pattern kind %d", p.Kind)
	}
	return nil
}

// CheckElements refuses a size in bytes that is not a whole number of elements of 1, 2, 4 or 8 bytes.
func CheckElements(size, elementSize int64) error {
	knownSize := elementSize == 1 || elementSize == 2 || elementSize == 4 || elementSize == 8
	if !knownSize || size%elementSize != 0 {
		return device.Errorf(device.Invalid, "%d bytes cannot be compared as elements of %d", size, elementSize)
	}
	return nil
}

func nativePattern(p device.Pattern) C.host_pattern {
	return C.host_pattern{kind: C.uint32_t(p.Kind), value: C.uint64_t(p.Value)}
}

func difference(native C.host_difference) device.Difference {
	d := device.Difference{Count: int64(native.count)}
	for _, index := range native.first[:min(d.Count, device.MaxPlaces)] {
		d.First = append(d.First, int64(index))
	}
	return d
}
