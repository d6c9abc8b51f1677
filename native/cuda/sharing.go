//go:build cuda

package cuda

/*
#include <cuda.h>

static CUresult register_host(CUdeviceptr address, size_t size) {
	return cuMemHostRegister((void *)address, size, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
}

static CUresult unregister_host(CUdeviceptr address) { return cuMemHostUnregister((void *)address); }
*/
import "C"

import (
	"fmt"
	"unsafe"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/native/sanitizer"
)

// The driver shares device memory itself. Pinned memory is the host's shared memory, which each process pins.

func (g *gpu) AllocShared(m device.Memory, size int64) (device.Span, error) {
	// A sanitizer must know where the buffer really ends.
	if m == device.Global && size > largePage/2 && !sanitizer.ChecksBounds() {
		return g.allocLargePages(size)
	}
	if m != device.Pinned || size <= 0 {
		return g.Alloc(m, size)
	}
	s, err := host.AllocShared(size)
	if err != nil {
		return device.Span{}, err
	}
	return g.pin(s)
}

// largePage is the size of the GPU's pages. Allocations of up to half a page share one.
const largePage = 2 << 20

// allocLargePages asks the driver for whole pages. Another process maps any other
// size with small pages, and a kernel that gathers rows through those takes twice as long.
func (g *gpu) allocLargePages(size int64) (device.Span, error) {
	rounded := max(size, ceilDiv(size, largePage)*largePage) // The product may overflow.
	whole, err := g.Alloc(device.Global, rounded)
	if err != nil {
		return device.Span{}, err
	}
	giveBack := g.allocations[whole]
	delete(g.allocations, whole)
	s := whole.Slice(0, size)
	g.allocations[s] = giveBack
	return s, nil
}

// pin turns a mapping of the host's into pinned memory, which then owns it. After an error the mapping has ended.
func (g *gpu) pin(s device.Span) (device.Span, error) {
	s.Memory = device.Pinned
	err := g.do(fmt.Sprintf("pin %d bytes of shared memory", s.Size), func() error {
		if !supports(g.device, C.CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) {
			return device.Errorf(device.Unsupported, "this GPU cannot use pinned memory that processes share")
		}
		return check(C.register_host(C.CUdeviceptr(s.Address), C.size_t(s.Size)))
	})
	if err != nil {
		host.Free(s)
		return device.Span{}, err
	}
	g.allocations[s] = func() error {
		defer host.Free(s)
		return check(C.unregister_host(C.CUdeviceptr(s.Address)))
	}
	return s, nil
}

func (g *gpu) Export(s device.Span) (device.Export, error) {
	if err := s.Memory.CheckExportable(); err != nil {
		return device.Export{}, err
	}
	if s.Memory == device.Pinned {
		return host.Export(s)
	}
	machine, err := host.Machine()
	if err != nil {
		return device.Export{}, err
	}
	if exported, isImported := g.passOn(s); isImported {
		exported.Machine = machine
		return exported, nil
	}
	var base C.CUdeviceptr
	var size C.size_t
	var handle C.CUipcMemHandle
	err = g.do("export memory to another process", func() error {
		if err := check(C.cuMemGetAddressRange(&base, &size, C.CUdeviceptr(s.Address))); err != nil {
			return err
		}
		return check(C.cuIpcGetMemHandle(&handle, base))
	})
	return device.Export{
		Machine:        machine,
		Memory:         s.Memory,
		AllocationSize: int64(size),
		Offset:         int64(s.Address - uint64(base)),
		Size:           s.Size,
		Handle:         C.GoBytes(unsafe.Pointer(&handle), C.sizeof_CUipcMemHandle),
	}, err
}

// passOn describes a span of another process's memory by that process's own handle,
// since the driver gives no handle for memory that was imported.
func (g *gpu) passOn(s device.Span) (exported device.Export, isImported bool) {
	for handle, held := range g.imports {
		if offset := s.Address - held.span.Address; offset < uint64(held.span.Size) {
			return device.Export{
				Memory:         s.Memory,
				AllocationSize: held.span.Size,
				Offset:         int64(offset),
				Size:           s.Size,
				Handle:         []byte(handle),
			}, true
		}
	}
	return device.Export{}, false
}

func (g *gpu) Import(e device.Export) (device.Span, error) {
	if e.Handle == nil {
		s, err := host.Import(e)
		if err != nil {
			return device.Span{}, err
		}
		return g.pin(s)
	}
	if err := host.CheckMachine(e); err != nil {
		return device.Span{}, err
	}

	// The driver gives one address for each handle, however often it is opened, so imports are counted here.
	key := string(e.Handle)
	if g.imports[key] == nil {
		s, err := g.openHandle(e)
		if err != nil {
			return device.Span{}, err
		}
		g.imports[key] = &imported{span: s}
	}
	held := g.imports[key]
	held.users++
	g.allocations[held.span] = func() error { return g.endImport(key) }
	return held.span, nil
}

// imported is another process's device memory, with the number of imports that have not been freed.
type imported struct {
	span  device.Span
	users int
}

func (g *gpu) openHandle(e device.Export) (device.Span, error) {
	var handle C.CUipcMemHandle
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&handle)), C.sizeof_CUipcMemHandle), e.Handle)
	var address C.CUdeviceptr
	err := g.do("map another process's memory", func() error {
		return check(C.cuIpcOpenMemHandle(&address, handle, C.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS))
	})
	return device.Span{Address: uint64(address), Size: e.AllocationSize, Memory: e.Memory}, err
}

// endImport ends one import. The span stays live until the last has ended.
func (g *gpu) endImport(key string) error {
	held := g.imports[key]
	held.users--
	if held.users > 0 {
		g.allocations[held.span] = func() error { return g.endImport(key) }
		return nil
	}
	delete(g.imports, key)
	return check(C.cuIpcCloseMemHandle(C.CUdeviceptr(held.span.Address)))
}
