package gdr

// #include "abi.h"
import "C"

import (
	"errors"
	"syscall"
	"unsafe"

	"scenariorunner/native/device"
)

// Open connects through the GDRCopy library at a path, or through the system's if the path is "".
// An error says what is missing and how to get it.
func Open(library string, dev device.Device) (Conn, error) {
	c, err := connect(library, driverNode)
	if err != nil {
		return nil, err
	}
	c.dev = dev
	return c, nil
}

// libraryConn is a [Conn] through the real library.
type libraryConn struct {
	lib *library
	// gdr is the gdr_t that gdr_open returned.
	gdr   unsafe.Pointer
	dev   device.Device
	about About
}

// connect opens a connection that has no device yet. node is the kernel module's device file.
func connect(path, node string) (*libraryConn, error) {
	lib, err := load(path)
	if err != nil {
		return nil, err
	}
	c := &libraryConn{lib: lib, gdr: C.call_open(lib.open), about: About{Library: lib.version()}}
	if c.gdr == nil {
		return nil, lib.whyOpenFailed(node)
	}
	c.about.DMABuf = c.usesDMABuf()
	if c.about.DMABuf {
		// In dma-buf mode, asking for the kernel module's version aborts the process.
		return c, nil
	}
	var major, minor C.int
	status := C.call_driver_version(lib.driverVersion, c.gdr, &major, &minor)
	if err := statusError("get the version of gdrdrv", status); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.about.Driver = Version{int(major), int(minor)}
	return c, nil
}

// usesDMABuf reports whether the library works without its kernel module.
// A library that does not know the attribute has no such mode.
func (c *libraryConn) usesDMABuf() bool {
	if c.lib.attribute == nil {
		return false
	}
	var value C.int
	status := C.call_attribute(c.lib.attribute, c.gdr, C.GDR_ATTRIBUTE_DMA_BUF, &value)
	return status == 0 && value == 1
}

func (c *libraryConn) About() About { return c.about }

func (c *libraryConn) Pin(s device.Span) (Pin, error) {
	if err := prepare(c.dev, s); err != nil {
		return nil, err
	}
	if c.about.DMABuf {
		return c.pin(s, uint64(s.Size))
	}
	// gdrdrv pins whole pages, but before 2.4.2 it does not round the length to match. NVIDIA's
	// driver may then refuse it, and before 2.4 short pins share a handle. The version that
	// gdrdrv reports has no third number, so every version is given the rounded length.
	return c.pin(s, PageUp(s.Address+uint64(s.Size))-s.Address)
}

// pin asks the library for length bytes from the start of s.
func (c *libraryConn) pin(s device.Span, length uint64) (Pin, error) {
	var handle C.gdr_handle
	if status := C.call_pin(c.lib.pin, c.gdr, C.ulong(s.Address), C.size_t(length), &handle); status != 0 {
		return nil, pinError(s, int(status), c.about.DMABuf)
	}
	return &libraryPin{lib: c.lib, gdr: c.gdr, handle: handle, span: s}, nil
}

func (c *libraryConn) Close() error {
	return statusError("close GDRCopy", C.call_close(c.lib.close, c.gdr))
}

// libraryPin is a [Pin] that the real library made.
type libraryPin struct {
	lib    *library
	gdr    unsafe.Pointer
	handle C.gdr_handle
	span   device.Span
}

func (p *libraryPin) Info() (PinInfo, error) {
	var info C.gdr_pin_info
	err := statusError("get a pin's state", C.call_info(p.lib.info, p.gdr, p.handle, &info))
	mapped := info.flags&C.GDR_FLAG_MAPPED != 0
	combining := info.flags&C.GDR_FLAG_WRITE_COMBINING != 0
	if mapped && !combining && !p.lib.reportsMappingType {
		// A release that reports no type has only write-combining and cached mappings.
		info.mapping_type = C.GDR_MAPPING_CACHED
	}
	return PinInfo{
		Address:        uint64(info.va),
		Size:           int64(info.size),
		PageSize:       int64(info.page_size),
		Mapped:         mapped,
		WriteCombining: combining,
		Cached:         info.mapping_type == C.GDR_MAPPING_CACHED,
		Uncached:       info.mapping_type == C.GDR_MAPPING_UNCACHED,
	}, err
}

func (p *libraryPin) Map() (*Mapping, error) {
	var address C.uintptr_t
	size := C.size_t(p.span.Size)
	if status := C.call_map(p.lib.mmap, p.gdr, p.handle, &address, size); status != 0 {
		return nil, mapError(p.span, syscall.Errno(status))
	}
	return &Mapping{
		span:     device.Span{Address: uint64(address), Size: p.span.Size, Memory: device.Host},
		handle:   p.handle,
		copyTo:   p.lib.copyTo,
		copyFrom: p.lib.copyFrom,
		unmap: func() error {
			return statusError("unmap", C.call_unmap(p.lib.unmap, p.gdr, p.handle, address, size))
		},
	}, nil
}

func (p *libraryPin) Unpin() error {
	return statusError("unpin", C.call_unpin(p.lib.unpin, p.gdr, p.handle))
}

// statusError turns a call's status, which is 0 or an errno, into an error.
func statusError(action string, status C.int) error {
	if status == 0 {
		return nil
	}
	return &Error{Errno: syscall.Errno(status), action: action}
}
