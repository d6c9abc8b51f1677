//go:build cuda

package cuda

import (
	"errors"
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
	if err := g.needCapability(kernelfile.Target(image), "the kernel's PTX"); err != nil {
		return userModule{}, err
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
	doing := describeLaunch(l)
	if err := m.prepare(f, l); err != nil {
		return 0, deviceError(err, doing)
	}
	arguments := newArgumentList(l.Arguments)
	took, err := m.gpu.measure(start, func() error {
		err := launchWith(f, size, m.gpu.stream, arguments)
		if errors.Is(err, errTooManyBlocks) {
			return m.explainTooManyBlocks(f, size, deviceError(err, doing))
		}
		return deviceError(err, doing)
	})

	// A cubin does not tell whether its kernel has a grid-wide barrier.
	if code, _ := asDriverError(err); code == errTrap && !l.Cooperative {
		err = fmt.Errorf("%w\n(if the kernel calls grid.sync(), it needs cooperative: true)",
			deviceError(err, "run the kernel"))
	}
	return took, err
}

func describeLaunch(l device.Launch) string {
	var how string
	if l.Cooperative {
		how = " cooperatively"
	}
	if l.HasCluster() {
		how += fmt.Sprintf(" in clusters of %v", l.Cluster)
	}
	return fmt.Sprintf("launch %q%s with grid %v, block %v and %d bytes of shared memory",
		l.Entry, how, l.Grid, l.Block, l.Shared)
}

// prepare checks that the GPU has the features of a launch, and lifts the function's default limits.
func (m userModule) prepare(f function, l device.Launch) error {
	if l.Cooperative {
		if err := m.gpu.needCooperativeLaunch(); err != nil {
			return err
		}
	}
	if l.HasCluster() {
		if err := m.gpu.needCapability(hopper, "a cluster"); err != nil {
			return err
		}
		if err := f.allowLargeClusters(); err != nil {
			return err
		}
	}
	return f.allowShared(int32(l.Shared))
}

// explainTooManyBlocks adds to the refusal of a cooperative launch how many thread blocks would fit.
func (m userModule) explainTooManyBlocks(f function, size geometry, refusal error) error {
	blocks, err := f.blocksPerMultiprocessor(size)
	if err != nil {
		return refusal
	}
	return fmt.Errorf("%w (all must run at once, and at most %d fit: %d on each of %d multiprocessors)",
		refusal, blocks*m.gpu.multiprocessors, blocks, m.gpu.multiprocessors)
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
	size := geometry{shared: uint32(l.Shared), cooperative: l.Cooperative}
	for i := range size.grid {
		size.grid[i] = uint32(l.Grid[i])
		size.block[i] = uint32(l.Block[i])
		size.cluster[i] = uint32(l.Cluster[i])
	}
	return size, nil
}
