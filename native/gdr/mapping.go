package gdr

// #include "copy.h"
import "C"

import (
	"time"
	"unsafe"

	"scenariorunner/native/device"
)

// Direction says which way a copy goes.
type Direction bool

// A Write goes into the mapping, and a Read out of it.
const (
	Write Direction = true
	Read  Direction = false
)

// Mapping is device memory as the CPU reaches it.
type Mapping struct {
	span   device.Span
	handle C.gdr_handle
	// copyTo and copyFrom are the library's functions, and nil in the emulation.
	copyTo, copyFrom unsafe.Pointer
	// sync is nil where span is the device's own memory.
	sync  func() error
	unmap func() error
}

// Span is the mapped range. Call [Mapping.Sync] before and after using it.
func (m *Mapping) Span() device.Span { return m.span }

// Sync makes the mapping and the device agree, which takes work only where the
// mapping is a shadow. Each side keeps the other's changes.
func (m *Mapping) Sync() error {
	if m.sync == nil {
		return nil
	}
	return m.sync()
}

// Unmap ends the mapping. Its pin can be mapped again.
func (m *Mapping) Unmap() error { return m.unmap() }

// Copy moves all of buffer to or from the start of window. The CPU must be able
// to reach buffer, and window is a part of [Mapping.Span].
func (m *Mapping) Copy(d Direction, window, buffer device.Span) error {
	if err := m.checkCopy(window, buffer); err != nil {
		return err
	}
	copier, to, from := m.copyArguments(d, window, buffer)
	return statusError("copy", C.runner_gdr_copy(copier, m.handle, to, from, C.size_t(buffer.Size)))
}

// Time makes count such copies in a row, and gives the time of each.
func (m *Mapping) Time(d Direction, window, buffer device.Span, count int) ([]time.Duration, error) {
	if err := m.checkCopy(window, buffer); err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, nil
	}
	copier, to, from := m.copyArguments(d, window, buffer)
	samples := make([]time.Duration, count)
	nanoseconds := (*C.int64_t)(&samples[0])
	status := C.runner_gdr_time(copier, m.handle, to, from, C.size_t(buffer.Size), nanoseconds, C.size_t(count))
	return samples, statusError("copy", status)
}

// checkCopy makes the checks that the library does not.
func (m *Mapping) checkCopy(window, buffer device.Span) error {
	offset := window.Address - m.span.Address // It wraps to a huge number for a window before the mapping.
	if offset > uint64(m.span.Size) || window.Size > m.span.Size-int64(offset) {
		return device.Errorf(device.Invalid, "%d bytes at %#x lie outside the mapping", window.Size, window.Address)
	}
	if buffer.Size > window.Size {
		return device.Errorf(device.Invalid,
			"the buffer has %d bytes and the mapping only %d (see mem.view's size)", buffer.Size, window.Size)
	}
	if !buffer.Memory.OnHost() && buffer.Memory != device.Managed {
		return device.Errorf(device.Invalid,
			"the CPU makes this copy, and cannot reach %s memory (use a host buffer)", buffer.Memory)
	}
	return nil
}

// copyArguments gives the library's function for a direction, and the addresses to pass to it.
func (m *Mapping) copyArguments(d Direction, window, buffer device.Span) (copier unsafe.Pointer, to, from C.uintptr_t) {
	if d == Write {
		return m.copyTo, C.uintptr_t(window.Address), C.uintptr_t(buffer.Address)
	}
	return m.copyFrom, C.uintptr_t(buffer.Address), C.uintptr_t(window.Address)
}

// Fence makes this thread's earlier stores to write-combined memory leave the CPU.
func Fence() { C.runner_gdr_fence() }
