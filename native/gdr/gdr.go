// Package gdr maps GPU memory into the CPU's address space: through GDRCopy's
// library, or through an emulation that follows the same rules.
//
// As with the library, nothing here is safe for concurrent use, and a caller
// must unmap before it unpins, unpin before it closes, and use nothing that it
// has ended.
package gdr

import (
	"fmt"

	"scenariorunner/native/device"
)

// PageSize is the size of a GPU page. Only a range that starts on a page can be mapped.
const PageSize = 64 << 10

// PageUp gives the first multiple of [PageSize] that is not below n.
func PageUp(n uint64) uint64 { return (n + PageSize - 1) &^ (PageSize - 1) }

// toPageStart gives the offset of the first page that starts in a span.
func toPageStart(s device.Span) int64 { return int64(PageUp(s.Address) - s.Address) }

// Conn is an open connection to GDRCopy.
type Conn interface {
	About() About
	// Pin makes device memory reachable over the bus. The range may have any
	// alignment, and may be pinned already, but must not be empty.
	Pin(s device.Span) (Pin, error)
	Close() error
}

// Pin is a range of device memory, widened to whole pages.
type Pin interface {
	Info() (PinInfo, error)
	// Map maps the range as it was given to [Conn.Pin]. It fails with EINVAL
	// unless the range starts on a page, and with EAGAIN while it is mapped.
	Map() (*Mapping, error)
	Unpin() error
}

// About describes the library and the kernel module behind a connection.
type About struct {
	Library, Driver Version
	// DMABuf says that the library works without its kernel module, so that Driver is zero.
	DMABuf bool
}

// Version is a release of the library or of its kernel module.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// PinInfo is the state of a pin.
type PinInfo struct {
	// Address and Size cover whole pages.
	Address        uint64
	Size, PageSize int64
	Mapped         bool
	// A mapping is WriteCombining over PCIe, Cached where the CPU and the GPU
	// are coherent, and Uncached on BlueField-3.
	WriteCombining, Cached, Uncached bool
}

// prepare readies s for a pin, or says why it cannot be pinned.
func prepare(dev device.Device, s device.Span) error {
	if s.Size == 0 {
		return device.Errorf(device.Invalid, "cannot pin an empty buffer")
	}
	return dev.PrepareForPin(s)
}
