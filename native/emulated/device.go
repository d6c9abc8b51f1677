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
	allocations []device.Span
	// used counts their bytes, but for pinned memory, which is the host's.
	used int64
	// capacity is 0 until it is first needed.
	capacity int64
}

// Open gives a device that has as much memory as the host.
func Open() device.Device { return &emulator{} }

func (*emulator) Emulated() bool { return true }

func (*emulator) BindThread() error { return nil }

func (e *emulator) Alloc(m device.Memory, size int64) (device.Span, error) {
	if kinds, _ := m.Words(); m == device.Host || !slices.Contains(kinds, string(m)) {
		return device.Span{}, device.Errorf(device.Invalid, "a device has no %q memory", m)
	}
	available, err := e.Available()
	if err != nil {
		return device.Span{}, err
	}
	if !m.OnHost() && size > available {
		return device.Span{}, device.Errorf(device.NoMemory, "%d bytes of %s memory are needed, and the emulated device has only %d free", size, m, available)
	}
	s, err := host.Alloc(size)
	if err != nil {
		return device.Span{}, err
	}
	s.Memory = m
	if size > 0 {
		at, _ := e.search(s.Address)
		e.allocations = slices.Insert(e.allocations, at, s)
		e.used += deviceBytes(s)
	}
	return s, nil
}

func (e *emulator) Free(s device.Span) error {
	if s.Address == 0 && s.Size == 0 {
		return nil
	}
	at, found := e.search(s.Address)
	if !found || e.allocations[at] != s {
		return device.Errorf(device.Invalid, "free %#x: not a live allocation of %d bytes of %s memory", s.Address, s.Size, s.Memory)
	}
	e.allocations = slices.Delete(e.allocations, at, at+1)
	e.used -= deviceBytes(s)
	host.Free(s)
	return nil
}

func deviceBytes(s device.Span) int64 {
	if s.Memory.OnHost() {
		return 0
	}
	return s.Size
}

func (e *emulator) Available() (int64, error) {
	if e.capacity == 0 {
		total, err := host.Total()
		if err != nil {
			return 0, err
		}
		e.capacity = total
	}
	return e.capacity - e.used, nil
}

func (e *emulator) MemoryAt(address uint64) (device.Memory, error) {
	if s, ok := e.allocationAt(address); ok {
		return s.Memory, nil
	}
	return device.Host, nil
}

func (e *emulator) PrepareForPin(s device.Span) error {
	if s.Memory.OnHost() || s.Memory == device.Managed {
		return device.Errorf(device.Invalid, "%s memory cannot be pinned (allocate it with memory: device)", s.Memory)
	}
	if s.Memory == device.Async {
		return device.Errorf(device.Unsupported, "a GPU gives other devices no access to async memory (allocate it with memory: device)")
	}
	return e.check(s)
}

func (e *emulator) Copy(to, from device.Span) error {
	for _, s := range []device.Span{to, from} {
		if s.Memory == device.Host {
			continue
		}
		if err := e.check(s); err != nil {
			return err
		}
	}
	return host.Copy(to, from)
}

func (e *emulator) Fill(to device.Span, p device.Pattern) error {
	if err := e.check(to); err != nil {
		return err
	}
	return host.Fill(to, p)
}

func (e *emulator) FillNumbers(to device.Span, n device.Numbers, first int64) error {
	if err := e.check(to); err != nil {
		return err
	}
	return host.FillNumbers(to, n, first)
}

func (e *emulator) FillPatches(patches []device.Patch) error {
	for _, p := range patches {
		if p.Pattern.Kind > device.Seeded {
			return device.Errorf(device.Invalid, "unknown pattern kind %d", p.Pattern.Kind)
		}
		if err := e.check(p.To); err != nil {
			return err
		}
		host.Generate(host.Bytes(p.To), p.Pattern, p.Offset)
	}
	return nil
}

func (e *emulator) Diff(a, b device.Span, elementSize int64) (device.Difference, error) {
	if err := e.check(a, b); err != nil {
		return device.Difference{}, err
	}
	return host.Diff(a, b, elementSize)
}

func (e *emulator) DiffPattern(a device.Span, p device.Pattern, elementSize int64) (device.Difference, error) {
	if err := e.check(a); err != nil {
		return device.Difference{}, err
	}
	return host.DiffPattern(a, p, elementSize)
}

// check refuses spans that a kernel could not reach: each must lie within one live allocation.
func (e *emulator) check(spans ...device.Span) error {
	for _, s := range spans {
		if s.Size == 0 {
			continue
		}
		whole, ok := e.allocationAt(s.Address)
		if !ok || s.Size < 0 || s.Size > whole.Size-int64(s.Address-whole.Address) {
			return device.Errorf(device.Invalid, "%d bytes at %#x are not within an allocation of the device", s.Size, s.Address)
		}
	}
	return nil
}

func (e *emulator) allocationAt(address uint64) (device.Span, bool) {
	at, found := e.search(address)
	if !found {
		at--
	}
	if at < 0 || address-e.allocations[at].Address >= uint64(e.allocations[at].Size) {
		return device.Span{}, false
	}
	return e.allocations[at], true
}

func (e *emulator) search(address uint64) (at int, found bool) {
	return slices.BinarySearchFunc(e.allocations, address, func(s device.Span, address uint64) int {
		return cmp.Compare(s.Address, address)
	})
}
