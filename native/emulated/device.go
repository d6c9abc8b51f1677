// Package emulated is host memory behind the interface of a GPU, for machines
// that have none. It refuses what a GPU would refuse.
package emulated

import (
	"cmp"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

type emulator struct {
	// allocations are the live spans, by address.
	allocations []allocation
	// usedBytes counts the bytes that they take of the device's capacity.
	usedBytes int64
	// capacity is the device's size in bytes, and 0 until it is first needed.
	capacity int64
}

type allocation struct {
	device.Span
	// deviceBytes is 0 for pinned memory, which is the host's, and for another process's memory.
	deviceBytes int64
}

// Open gives a device that has as much memory as the host.
func Open() device.Device { return &emulator{} }

func (*emulator) Emulated() bool { return true }

func (*emulator) BindThread() error { return nil }

func (e *emulator) Alloc(m device.Memory, size int64) (device.Span, error) {
	return e.allocate(m, size, host.Alloc)
}

// allocate takes the memory from one of the host's allocators.
func (e *emulator) allocate(m device.Memory, size int64, alloc func(int64) (device.Span, error)) (device.Span, error) {
	if !m.FromDevice() {
		return device.Span{}, device.Errorf(device.Invalid, "a device has no %q memory", m)
	}
	available, err := e.Available()
	if err != nil {
		return device.Span{}, err
	}
	if !m.OnHost() && size > available {
		return device.Span{}, device.Errorf(device.NoMemory,
			"%d bytes of %s memory are needed, and the emulated device has only %d free", size, m, available)
	}
	s, err := alloc(size)
	if err != nil {
		return device.Span{}, err
	}
	s.Memory = m
	made := allocation{Span: s}
	if !m.OnHost() {
		made.deviceBytes = size
	}
	if size > 0 {
		e.add(made)
	}
	return s, nil
}

func (e *emulator) add(a allocation) {
	index, _ := e.search(a.Address)
	e.allocations = slices.Insert(e.allocations, index, a)
	e.usedBytes += a.deviceBytes
}

func (e *emulator) Free(s device.Span) error {
	if s.Address == 0 && s.Size == 0 {
		return nil
	}
	index, found := e.search(s.Address)
	if !found || e.allocations[index].Span != s {
		return device.Errorf(device.Invalid,
			"free %#x: not a live allocation of %d bytes of %s memory", s.Address, s.Size, s.Memory)
	}
	e.usedBytes -= e.allocations[index].deviceBytes
	e.allocations = slices.Delete(e.allocations, index, index+1)
	host.Free(s)
	return nil
}

func (e *emulator) Available() (int64, error) {
	if e.capacity == 0 {
		total, err := host.Total()
		if err != nil {
			return 0, err
		}
		e.capacity = total
	}
	return e.capacity - e.usedBytes, nil
}

func (e *emulator) MemoryAt(address uint64) (device.Memory, error) {
	if s, ok := e.allocationAt(address); ok {
		return s.Memory, nil
	}
	return device.Host, nil
}

func (e *emulator) PrepareForPin(s device.Span) error {
	if err := s.Memory.CheckPinnable(); err != nil {
		return err
	}
	if s.Memory == device.Async {
		return device.Errorf(device.Unsupported,
			"a GPU gives other devices no access to async memory (allocate it with memory: device)")
	}
	return e.checkSpans(s)
}

func (e *emulator) Copy(to, from device.Span) error {
	for _, s := range []device.Span{to, from} {
		if s.Memory == device.Host {
			continue
		}
		if err := e.checkSpans(s); err != nil {
			return err
		}
	}
	return host.Copy(to, from)
}

func (e *emulator) Fill(to device.Span, p device.Pattern) error {
	if err := e.checkSpans(to); err != nil {
		return err
	}
	return host.Fill(to, p)
}

func (e *emulator) FillNumbers(to device.Span, n device.Numbers, first int64) error {
	if err := e.checkSpans(to); err != nil {
		return err
	}
	return host.FillNumbers(to, n, first)
}

func (e *emulator) Diff(a, b device.Span, elementSize int64) (device.Difference, error) {
	if err := e.checkSpans(a, b); err != nil {
		return device.Difference{}, err
	}
	return host.Diff(a, b, elementSize)
}

func (e *emulator) DiffPattern(a device.Span, p device.Pattern, elementSize int64) (device.Difference, error) {
	if err := e.checkSpans(a); err != nil {
		return device.Difference{}, err
	}
	return host.DiffPattern(a, p, elementSize)
}

// checkSpans refuses spans that a kernel could not reach: each must lie within one live allocation.
func (e *emulator) checkSpans(spans ...device.Span) error {
	for _, s := range spans {
		if s.Size == 0 {
			continue
		}
		whole, found := e.allocationAt(s.Address)
		bytesToEnd := whole.Size - int64(s.Address-whole.Address)
		if !found || s.Size < 0 || s.Size > bytesToEnd {
			return device.Errorf(device.Invalid,
				"%d bytes at %#x are not within an allocation of the device", s.Size, s.Address)
		}
	}
	return nil
}

// allocationAt gives the live allocation that holds an address.
func (e *emulator) allocationAt(address uint64) (device.Span, bool) {
	index, found := e.search(address)
	if !found {
		index-- // Only the allocation that starts before the address can hold it.
	}
	if index < 0 || address-e.allocations[index].Address >= uint64(e.allocations[index].Size) {
		return device.Span{}, false
	}
	return e.allocations[index].Span, true
}

// search gives the index at which an allocation that starts at an address stands, or would be inserted.
func (e *emulator) search(address uint64) (index int, found bool) {
	return slices.BinarySearchFunc(e.allocations, address, func(a allocation, address uint64) int {
		return cmp.Compare(a.Address, address)
	})
}
