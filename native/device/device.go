// Package device is the interface that the CUDA device and the emulated one
// share. It holds no native code.
package device

import (
	"slices"
	"time"
)

// Memory is a kind of memory.
type Memory string

// The kinds of memory. All but Host come from a [Device].
const (
	Host    Memory = "host"
	Pinned  Memory = "pinned"
	Global  Memory = "device"
	Managed Memory = "managed"
	Async   Memory = "async"
	VMM     Memory = "vmm"
)

// Words lists the kinds, for scenarios.
func (Memory) Words() ([]string, map[string]string) {
	return []string{"host", "pinned", "device", "managed", "async", "vmm"}, nil
}

// OnHost reports whether the memory is the CPU's own.
func (m Memory) OnHost() bool { return m == Host || m == Pinned }

// FromDevice reports whether the memory is of a kind that a [Device] allocates.
func (m Memory) FromDevice() bool {
	kinds, _ := m.Words()
	return m != Host && slices.Contains(kinds, string(m))
}

// CheckPinnable refuses, as Invalid, the kinds of memory that GDRCopy can pin on no device.
func (m Memory) CheckPinnable() error {
	if m.OnHost() || m == Managed {
		return Errorf(Invalid, "%s memory cannot be pinned (allocate it with memory: device)", m)
	}
	return nil
}

// Span is a range of native memory, never of Go's heap.
type Span struct {
	Address uint64
	Size    int64
	Memory  Memory
}

// Slice gives size bytes from offset. The caller has checked the bounds.
func (s Span) Slice(offset, size int64) Span {
	return Span{Address: s.Address + uint64(offset), Size: size, Memory: s.Memory}
}

// PatternKind says how a [Pattern] makes its bytes.
type PatternKind uint32

// The kinds of pattern.
const (
	// Constant repeats the byte Value.
	Constant PatternKind = iota
	// Ramp makes byte i equal to Value+i, modulo 256.
	Ramp
	// Seeded is the counter-based generator, keyed by Value.
	Seeded
)

// Pattern gives the same bytes in every memory, counted from the start of a span.
type Pattern struct {
	Kind  PatternKind
	Value uint64
}

// MaxPlaces is how many places a [Difference] lists.
const MaxPlaces = 10

// Difference says where two spans differ.
type Difference struct {
	// Count is the number of elements that differ.
	Count int64
	// First holds the lowest indices of such elements, ascending, at most MaxPlaces.
	First []int64
}

// Device is a GPU, or the emulation of a GPU. Every call has finished its work
// when it returns, and spans may have any alignment and a size of 0. Calls
// come from the OS thread that opened the device. Errors wrap an [*Error].
type Device interface {
	// Emulated reports whether this is host memory standing in for a GPU.
	Emulated() bool
	// BindThread lets libraries use the device's memory from the calling OS
	// thread. It is the one method that any thread may call.
	BindThread() error

	// Alloc asks the allocator for exactly size bytes of any memory but Host.
	// The address is a multiple of 256.
	Alloc(m Memory, size int64) (Span, error)
	// Free gives back a span as Alloc returned it.
	Free(s Span) error
	// Available gives the bytes of device memory that are free.
	Available() (int64, error)
	// MemoryAt gives the kind of memory at an address. An address that the driver does not know is Host.
	MemoryAt(address uint64) (Memory, error)
	// PrepareForPin readies the memory for GDRCopy, or says why it cannot be pinned.
	PrepareForPin(s Span) error

	// Copy moves bytes between equal spans of any two memories. They may overlap.
	Copy(to, from Span) error
	// Fill writes a pattern to a span of any memory but Host.
	Fill(to Span, p Pattern) error
	// FillNumbers writes whole elements to a span of any memory but Host, starting with the element of index first.
	FillNumbers(to Span, n Numbers, first int64) error
	// Diff compares two equal spans, neither of them Host, bit for bit, as
	// elements of 1, 2, 4 or 8 bytes.
	Diff(a, b Span, elementSize int64) (Difference, error)
	// DiffPattern is Diff against the bytes that Fill would write.
	DiffPattern(a Span, p Pattern, elementSize int64) (Difference, error)

	// Transfer moves rows in one launch, and changes no other byte. It is timed as [Compactor.Compact] is.
	Transfer(t Transfer, start Start) (time.Duration, error)

	RowJudge
	Compactor
	Sharer
}

// Shared is a [Device] that other code in the process may use too. Only a real GPU is Shared.
type Shared interface {
	// Reclaim is called after such code has run. It makes the device this
	// thread's again, and waits for the work on all its streams.
	Reclaim() error
}
