//go:build cuda

package cuda

/*
#include <stdlib.h>
#include <cuda.h>

// The driver places each argument itself, since only it knows where a kernel wants one of wide alignment.
static CUresult launch_with(CUfunction f, const unsigned *grid, const unsigned *block, unsigned shared,
		void *stream, char *bytes, const size_t *offsets, size_t count) {
	void *arguments[count + 1];
	for (size_t i = 0; i < count; i++) arguments[i] = bytes + offsets[i];
	return cuLaunchKernel(f, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared, stream, arguments, NULL);
}
*/
import "C"

import (
	"fmt"
	"math"
	"slices"
	"time"
	"unsafe"

	"scenariorunner/native/device"
	"scenariorunner/native/kernelfile"
)

// userModule is a file of the user's own kernels.
type userModule struct {
	module
	gpu *gpu
}

func (g *gpu) Capability() int { return g.capability }

func (g *gpu) Load(image []byte) (loaded device.Module, err error) {
	err = g.do("load the kernel's file", func() error {
		loaded, err = g.load(image)
		return err
	})
	return loaded, err
}

func (g *gpu) load(image []byte) (userModule, error) {
	if kernelfile.CutShort(image) {
		return userModule{}, device.Errorf(device.Invalid, "the kernel's file is empty or cut short")
	}
	m, err := compile(image, "load the kernel's file")
	return userModule{m, g}, err
}

func (m userModule) Unload() error {
	if m.gpu.fault != nil {
		return nil // It goes with the process, and the fault has been reported.
	}
	return m.gpu.do("unload a module", m.unload)
}

func (m userModule) Launch(l device.Launch, start device.Start) (elapsed time.Duration, err error) {
	err = m.gpu.do("run the kernel", func() error {
		elapsed, err = m.launch(l, start)
		return err
	})
	return elapsed, err
}

func (m userModule) entry(name string) (function, error) {
	f, err := m.function(name)
	return f, failure(err, fmt.Sprintf(`find the kernel %q (is it extern "C"?)`, name))
}

func (m userModule) launch(l device.Launch, start device.Start) (time.Duration, error) {
	size, err := userGeometry(l)
	if err != nil {
		return 0, err
	}
	f, err := m.entry(l.Entry)
	if err != nil {
		return 0, err
	}
	doing := fmt.Sprintf("launch %q with grid %v, block %v and %d bytes of shared memory", l.Entry, l.Grid, l.Block, l.Shared)
	if err := f.allowShared(int32(l.Shared)); err != nil {
		return 0, failure(err, doing)
	}
	var bytes []byte
	var offsets []C.size_t
	for _, argument := range l.Arguments {
		offsets, bytes = append(offsets, C.size_t(len(bytes))), append(bytes, argument...)
	}
	return m.gpu.time(start, func() error {
		return failure(check(C.launch_with(f.handle, (*C.uint)(&size.grid[0]), (*C.uint)(&size.block[0]), C.uint(size.shared),
			unsafe.Pointer(m.gpu.stream.C()), (*C.char)(unsafe.Pointer(unsafe.SliceData(bytes))), unsafe.SliceData(offsets), C.size_t(len(offsets)))), doing)
	})
}

func userGeometry(l device.Launch) (size geometry, err error) {
	counts := slices.Concat(l.Grid[:], l.Block[:])
	if slices.Min(counts) < 1 || l.Shared < 0 || max(slices.Max(counts), l.Shared) > math.MaxInt32 {
		return size, device.Errorf(device.Invalid, "no launch has grid %v, block %v and %d bytes of shared memory", l.Grid, l.Block, l.Shared)
	}
	for i := range size.grid {
		size.grid[i], size.block[i] = uint32(l.Grid[i]), uint32(l.Block[i])
	}
	size.shared = uint32(l.Shared)
	return size, nil
}
