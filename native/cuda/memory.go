//go:build cuda

package cuda

import (
	"fmt"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

func pointer(s device.Span) cu.DevicePtr { return cu.DevicePtr(s.Address) }

func (g *gpu) Alloc(m device.Memory, size int64) (device.Span, error) {
	if !m.FromDevice() || size < 0 {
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
		g.allocations[s] = func() error { return g.deallocate(s, taken) }
		if m == device.Managed {
			g.managedBytes += size
		}
		return nil
	})
	return s, err
}

// checkRoom refuses allocations that the driver might grant, to the machine's harm:
// pinned memory that wakes the OOM killer, or more managed memory than the GPU
// holds, which can hang the GPU.
func (g *gpu) checkRoom(m device.Memory, size int64) error {
	if m == device.Pinned {
		// The host's allocator knows the limits of the machine and the cgroup, and touches no page.
		trial, err := host.Alloc(size)
		if err != nil {
			return err
		}
		host.Free(trial)
		return nil
	}
	// The driver refuses other memory itself, but not with the same error at
	// every size. Asking it for the free bytes is too slow for each small buffer.
	if m != device.Managed && size < 1<<30 {
		return nil
	}
	free, _, err := cu.MemInfo()
	if err != nil {
		return err
	}
	if m == device.Managed {
		// The driver counts managed pages only while they are on the GPU.
		free = max(0, free-g.managedBytes)
	}
	if size > free {
		return device.Errorf(device.NoMemory,
			"%d bytes of %s memory are needed, and the GPU has only %d to give", size, m, free)
	}
	return nil
}

// allocate calls the driver's allocator for a kind of memory. taken is size, or more if the allocator needs it rounded.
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
	giveBack, live := g.allocations[s]
	if !live {
		return device.Errorf(device.Invalid,
			"free %#x: not a live allocation of %d bytes of %s memory", s.Address, s.Size, s.Memory)
	}
	delete(g.allocations, s)
	if g.fault != nil {
		// The memory goes with the process, and the fault has been reported.
		return nil
	}
	return g.do("free memory", giveBack)
}

// deallocate undoes allocate, which has asked the driver for taken bytes.
func (g *gpu) deallocate(s device.Span, taken int64) error {
	switch s.Memory {
	case device.Pinned:
		return freePinned(pointer(s))
	case device.Async:
		return freeAsync(pointer(s), g.stream)
	case device.VMM:
		return freeVMM(pointer(s), taken)
	case device.Managed:
		g.managedBytes -= s.Size
	}
	return cu.MemFree(pointer(s))
}

// borrow lends device memory to work, and frees it once the stream has finished.
func (g *gpu) borrow(size int64, purpose string, work func(device.Span) error) error {
	s, err := g.Alloc(device.Global, size)
	if err != nil {
		return fmt.Errorf("%s: %w", purpose, err)
	}
	err = g.do(purpose, func() error { return work(s) })
	freeErr := g.Free(s)
	if err != nil {
		return err
	}
	return freeErr
}

// allocZeros allocates device memory, and queues its clearing.
func (g *gpu) allocZeros(size int64) (device.Span, error) {
	s, err := g.Alloc(device.Global, size)
	if err != nil {
		return device.Span{}, err
	}
	return s, cu.MemsetD8Async(pointer(s), 0, size, g.stream)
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
		m, _, err = describeAddress(address)
		return err
	})
	return m, err
}

func (g *gpu) PrepareForPin(s device.Span) error {
	if err := s.Memory.CheckPinnable(); err != nil {
		return err
	}
	if s.Size == 0 {
		return nil
	}
	return g.do("prepare memory for a pin", func() error {
		if s.Memory == device.Global {
			return syncMemops(s.Address)
		}
		// Pools and VMM have no such attribute. Our own copies are waited for anyway.
		_, rdma, err := describeAddress(s.Address)
		if err != nil {
			return err
		}
		if !rdma {
			return device.Errorf(device.Unsupported,
				"this GPU gives other devices no access to %s memory (allocate it with memory: device)", s.Memory)
		}
		return nil
	})
}
