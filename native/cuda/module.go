//go:build cuda

package cuda

import (
	"fmt"
	"math"
	"slices"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/kernelfile"
)

// userModule is a file of the user's own kernels.
type userModule struct {
	module
	gpu *gpu
}

func (g *gpu) Load(image []byte) (loaded device.Module, err error) {
	err = g.do("load the kernel's file", func() error {
		loaded, err = g.loadUserModule(image)
		return err
	})
	return loaded, err
}

func (g *gpu) loadUserModule(image []byte) (userModule, error) {
	// The driver takes no length, and would read past the end of such a file.
	if kernelfile.CutShort(image) {
		return userModule{}, device.Errorf(device.Invalid, "the kernel's file is empty or cut short")
	}
	m, err := compile(image, "load the kernel's file")
	return userModule{module: m, gpu: g}, err
}

func (m userModule) Unload() error {
	if m.gpu.fault != nil {
		return nil // The module goes with the process, and the fault has been reported.
	}
	return m.gpu.do("unload a module", m.unload)
}

func (m userModule) Launch(l device.Launch, start device.Start) (time.Duration, error) {
	return m.gpu.doTimed("run the kernel", func() (time.Duration, error) { return m.launch(l, start) })
}

// entry finds a kernel by its symbol.
func (m userModule) entry(name string) (function, error) {
	f, err := m.function(name)
	return f, deviceError(err, fmt.Sprintf(`find the kernel %q (is it extern "C"?)`, name))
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
	doing := fmt.Sprintf("launch %q with grid %v, block %v and %d bytes of shared memory",
		l.Entry, l.Grid, l.Block, l.Shared)
	if err := f.allowShared(int32(l.Shared)); err != nil {
		return 0, deviceError(err, doing)
	}
	arguments := newArgumentList(l.Arguments)
	return m.gpu.measure(start, func() error {
		return deviceError(launchWith(f, size, m.gpu.stream, arguments), doing)
	})
}

// userGeometry converts a launch's sizes, if they fit the driver's integers.
func userGeometry(l device.Launch) (geometry, error) {
	counts := slices.Concat(l.Grid[:], l.Block[:])
	countsFit := slices.Min(counts) >= 1 && slices.Max(counts) <= math.MaxInt32
	sharedFits := l.Shared >= 0 && l.Shared <= math.MaxInt32
	if !countsFit || !sharedFits {
		return geometry{}, device.Errorf(device.Invalid,
			"no launch has grid %v, block %v and %d bytes of shared memory", l.Grid, l.Block, l.Shared)
	}
	size := geometry{shared: uint32(l.Shared)}
	for i := range size.grid {
		size.grid[i] = uint32(l.Grid[i])
		size.block[i] = uint32(l.Block[i])
	}
	return size, nil
}
