package memory

import (
	"cmp"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
)

// Store is the part of a [device.Device] that host memory has too.
type Store interface {
	Alloc(m device.Memory, size int64) (device.Span, error)
	AllocShared(m device.Memory, size int64) (device.Span, error)
	Free(s device.Span) error
	Copy(to, from device.Span) error
	Fill(to device.Span, p device.Pattern) error
	Diff(a, b device.Span, elementSize int64) (device.Difference, error)
	DiffPattern(a device.Span, p device.Pattern, elementSize int64) (device.Difference, error)
}

// StoreOf gives the store that serves these memories: the device, unless all are
// host memory. The store may be kept after the handler returns.
func StoreOf(c ops.Call, memories ...device.Memory) (Store, error) {
	for _, m := range memories {
		if m != device.Host {
			return c.Device()
		}
	}
	return hostStore{}, nil
}

// CheckCopy refuses a copy between spans of unequal sizes, as [ops.Invalid].
func CheckCopy(to, from device.Span) error {
	if to.Size != from.Size {
		return ops.Errorf(ops.Invalid, "cannot copy %d bytes into %d (mem.view gives part of a buffer)",
			from.Size, to.Size)
	}
	return nil
}

// Copy moves bytes between equal spans of any two memories. They may overlap.
func Copy(c ops.Call, to, from device.Span) error {
	if err := CheckCopy(to, from); err != nil {
		return err
	}
	store, err := StoreOf(c, to.Memory, from.Memory)
	if err != nil {
		return err
	}
	return store.Copy(to, from)
}

// Read gives a copy of the span's bytes.
func Read(c ops.Call, from device.Span) ([]byte, error) {
	data := make([]byte, from.Size)
	buffer := &ops.Buffer{Span: from, DType: ops.Uint8}
	err := buffer.Read(c, 0, data)
	return data, err
}

// Overlap reports whether two spans of one process share a byte.
func Overlap(a, b device.Span) bool {
	start := max(a.Address, b.Address)
	end := min(a.Address+uint64(a.Size), b.Address+uint64(b.Size))
	return start < end
}

// AnyOverlap reports whether any two spans of one process share a byte.
func AnyOverlap(spans []device.Span) bool {
	sorted := slices.DeleteFunc(slices.Clone(spans), func(s device.Span) bool { return s.Size == 0 })
	slices.SortFunc(sorted, func(a, b device.Span) int { return cmp.Compare(a.Address, b.Address) })
	for i := 1; i < len(sorted); i++ {
		if Overlap(sorted[i-1], sorted[i]) {
			return true
		}
	}
	return false
}

// hostStore is the [Store] of plain host memory, which needs no device.
type hostStore struct{}

func (hostStore) Alloc(_ device.Memory, size int64) (device.Span, error) {
	return committed(host.Alloc(size))
}

func (hostStore) AllocShared(_ device.Memory, size int64) (device.Span, error) {
	return committed(host.AllocShared(size))
}

// committed commits the pages of a new allocation, since a library that writes them first could not be refused.
func committed(s device.Span, err error) (device.Span, error) {
	if err != nil {
		return device.Span{}, err
	}
	if err := host.Commit(s); err != nil {
		host.Free(s)
		return device.Span{}, err
	}
	return s, nil
}

func (hostStore) Free(s device.Span) error {
	host.Free(s)
	return nil
}

func (hostStore) Copy(to, from device.Span) error { return host.Copy(to, from) }

func (hostStore) Fill(to device.Span, p device.Pattern) error { return host.Fill(to, p) }

func (hostStore) Diff(a, b device.Span, elementSize int64) (device.Difference, error) {
	return host.Diff(a, b, elementSize)
}

func (hostStore) DiffPattern(a device.Span, p device.Pattern, elementSize int64) (device.Difference, error) {
	return host.DiffPattern(a, p, elementSize)
}
