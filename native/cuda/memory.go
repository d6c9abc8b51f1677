//go:build cuda

package cuda

import (
	"fmt"
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func pointer(s device.Span) cu.DevicePtr { return cu.DevicePtr(s.Address) }

func (g *gpu) Alloc(m device.Memory, size int64) (device.Span, error) {
	if kinds, _ := m.Words(); m == device.Host || !slices.Contains(kinds, string(m)) || size < 0 {
		return device.Span{}, device.Errorf(device.Invalid, "a device cannot allocate %d bytes of %q memory", size, m)
	}
	s := device.Span{Size: size, Memory: m}
	if size == 0 {
		return s, nil
	}
	err := g.do(fmt.Sprintf("allocate %d bytes of %s memory", size, m), func() error {
		if err := g.checkRoom(m, size); err != nil {
			return err
		}
		p, taken, err := g.allocate(m, size)
		if err != nil {
			return err
		}
		s.Address = uint64(p)
		g.allocations[s] = taken
		if m == device.Managed {
			g.managed += size
		}
		return nil
	})
	return s, err
}

// checkRoom refuses what the driver might grant, to the machine's harm: pinned
// memory that wakes the OOM killer, or more managed memory than the GPU holds,
// which can hang it.
func (g *gpu) checkRoom(m device.Memory, size int64) error {
	if m == device.Pinned {
		trial, err := host.Alloc(size)
		if err == nil {
			host.Free(trial)
		}
		return err
	}
	// The driver refuses other memory itself, but not with the same error at
	// every size. Asking it for the free bytes is too slow for each small buffer.
	if m != device.Managed && size < 1<<30 {
		return nil
	}
	free, _, err := cu.MemInfo()
	if m == device.Managed {
		// The driver counts managed pages only while they are on the GPU.
		free = max(0, free-g.managed)
	}
	if err == nil && size > free {
		err = device.Errorf(device.NoMemory, "%d bytes of %s memory are needed, and the GPU has only %d to give", size, m, free)
	}
	return err
}

func (g *gpu) allocate(m device.Memory, size int64) (p cu.DevicePtr, taken int64, err error) {
	switch m {
	case device.Pinned:
		p, err = allocPinned(size)
	case device.Managed:
		p, err = cu.MemAllocManaged(size, cu.AttachGlobal)
	case device.Async:
		p, err = allocAsync(size, g.stream)
	case device.VMM:
		return allocVMM(g.device, size)
	default:
		p, err = cu.MemAlloc(size)
	}
	return p, size, err
}

func (g *gpu) Free(s device.Span) error {
	if s.Address == 0 && s.Size == 0 {
		return nil
	}
	taken, live := g.allocations[s]
	if !live {
		return device.Errorf(device.Invalid, "free %#x: not a live allocation of %d bytes of %s memory", s.Address, s.Size, s.Memory)
	}
	delete(g.allocations, s)
	if g.fault != nil {
		// The memory goes with the process, and the fault has been reported.
		return nil
	}
	return g.do("free memory", func() error {
		switch s.Memory {
		case device.Pinned:
			return freePinned(pointer(s))
		case device.Async:
			return freeAsync(pointer(s), g.stream)
		case device.VMM:
			return freeVMM(pointer(s), taken)
		case device.Managed:
			g.managed -= s.Size
		}
		return cu.MemFree(pointer(s))
	})
}

// borrow lends device memory to work, and frees it when what work has queued is done.
func (g *gpu) borrow(size int64, purpose string, work func(device.Span) error) error {
	s, err := g.Alloc(device.Global, size)
	if err != nil {
		return fmt.Errorf("%s: %w", purpose, err)
	}
	err = g.do(purpose, func() error { return work(s) })
	if freeErr := g.Free(s); err == nil {
		err = freeErr
	}
	return err
}

// uploadList queues a copy of what the next kernel reads, and gives its address.
// The buffer is kept, since allocating one takes longer than many a kernel.
func (g *gpu) uploadList(data []byte) (address uint64, err error) {
	size := int64(len(data))
	if old := g.list; size > old.Size {
		g.list = device.Span{}
		if err := g.Free(old); err != nil {
			return 0, err
		}
		grown, err := g.Alloc(device.Global, max(size, 1<<20))
		if err != nil {
			return 0, err
		}
		g.list = grown
	}
	// The driver has read pageable memory by the time that this call returns.
	return g.list.Address, cu.MemcpyHtoDAsync(pointer(g.list), unsafe.Pointer(&data[0]), size, g.stream)
}

func bytesOf[T any](items []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(items[0])))
}

func (g *gpu) Available() (free int64, err error) {
	err = g.do("ask for the free memory", func() error {
		free, _, err = cu.MemInfo()
		return err
	})
	return free, err
}

func (g *gpu) MemoryAt(address uint64) (m device.Memory, err error) {
	err = g.do("describe an address", func() error {
		m, _, err = describe(address)
		return err
	})
	return m, err
}

func (g *gpu) PrepareForPin(s device.Span) error {
	if s.Memory.OnHost() || s.Memory == device.Managed {
		return device.Errorf(device.Invalid, "%s memory cannot be pinned (allocate it with memory: device)", s.Memory)
	}
	if s.Size == 0 {
		return nil
	}
	return g.do("prepare memory for a pin", func() error {
		if s.Memory == device.Global {
			return syncMemops(s.Address)
		}
		// Pools and VMM have no such attribute. Our own copies are waited for anyway.
		_, rdma, err := describe(s.Address)
		if err == nil && !rdma {
			err = device.Errorf(device.Unsupported, "this GPU gives other devices no access to %s memory (allocate it with memory: device)", s.Memory)
		}
		return err
	})
}
