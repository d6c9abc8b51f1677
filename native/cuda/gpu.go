//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
)

// Built reports whether this program holds the CUDA device.
const Built = true

// Probe describes the GPUs, without creating a context on any.
func Probe() (Info, error) {
	first, count, err := findGPU(0)
	if err != nil {
		return Info{}, deviceError(err, "find GPU 0")
	}
	name, err := first.Name()
	if err != nil {
		return Info{}, deviceError(err, "describe the GPU")
	}
	memory, err := first.TotalMem()
	if err != nil {
		return Info{}, deviceError(err, "describe the GPU")
	}
	return Info{GPUs: count, Name: name, Memory: memory, Driver: driverVersion()}, nil
}

// driverVersion gives the newest CUDA that the driver runs, after the kernel module's version if that can be read.
func driverVersion() string {
	cuda := fmt.Sprintf("CUDA %d.%d", cu.Version()/1000, cu.Version()%1000/10)
	release, err := os.ReadFile("/sys/module/nvidia/version")
	if err != nil {
		return cuda
	}
	return fmt.Sprintf("%s (%s)", strings.TrimSpace(string(release)), cuda)
}

// findGPU gives the GPU of an ordinal if it can run our kernels, and the number of GPUs.
func findGPU(ordinal int) (cu.Device, int, error) {
	count, err := cu.NumDevices()
	if err != nil {
		return 0, 0, err
	}
	if ordinal < 0 || ordinal >= count {
		return 0, 0, device.Errorf(device.Unsupported,
			"there is no GPU %d: the driver shows %d, counted from 0 (see CUDA_VISIBLE_DEVICES)", ordinal, count)
	}
	d, err := cu.GetDevice(ordinal)
	if err != nil {
		return 0, 0, err
	}
	capability, err := computeCapability(d)
	if err != nil {
		return 0, 0, err
	}
	if capability < 75 {
		return 0, 0, device.Errorf(device.Unsupported,
			"GPU %d has compute capability %d.%d, and the kernels need 7.5 (try --device emulated)",
			ordinal, capability/10, capability%10)
	}
	return d, count, nil
}

// computeCapability gives 90 for 9.0.
func computeCapability(d cu.Device) (int, error) {
	version, err := d.Attributes(cu.ComputeCapabilityMajor, cu.ComputeCapabilityMinor)
	if err != nil {
		return 0, err
	}
	return version[0]*10 + version[1], nil
}

// gpu works in the primary context, which it shares with any CUDA runtime in
// the process, on a stream of its own. Its own buffers and modules are made on
// first use and last as long as the process.
type gpu struct {
	device          cu.Device
	context         cu.CUContext
	stream          cu.Stream
	multiprocessors int64
	capability      int
	// fault is the error that ruined the context, or nil.
	fault error

	// allocations holds each live span, with the function that gives it back.
	allocations map[device.Span]func() error
	// imports holds the device memory of other processes that is mapped, by the driver's handle.
	imports map[string]*imported
	// managedBytes counts the live managed memory.
	managedBytes int64

	// modules holds our loaded files of kernels, by name.
	modules   map[string]module
	functions map[kernelName]function
	custom    customKernel

	// findings receives the results of a comparison.
	findings device.Span
	// list holds the latest upload of uploadList.
	list device.Span
	// joined is the memory that joinLists uses again.
	joined  []byte
	tables  tableCache
	timer   timer
	signals parallelSignals
}

// Open gives the GPU of that ordinal.
func Open(ordinal int) (device.Device, error) {
	d, _, err := findGPU(ordinal)
	if err != nil {
		return nil, deviceError(err, fmt.Sprintf("find GPU %d", ordinal))
	}
	g := &gpu{
		device:      d,
		allocations: map[device.Span]func() error{},
		imports:     map[string]*imported{},
		modules:     map[string]module{},
		functions:   map[kernelName]function{},
	}
	if err := g.open(); err != nil {
		return nil, deviceError(err, fmt.Sprintf("open GPU %d", ordinal))
	}
	return g, nil
}

func (g *gpu) open() error {
	multiprocessors, err := g.device.Attribute(cu.MultiprocessorCount)
	if err != nil {
		return err
	}
	g.multiprocessors = int64(multiprocessors)
	g.capability, err = computeCapability(g.device)
	if err != nil {
		return err
	}
	g.context, err = g.device.RetainPrimaryCtx()
	if err != nil {
		return err
	}
	if err := g.BindThread(); err != nil {
		return err
	}
	g.stream, err = cu.MakeStream(cu.NonBlocking)
	return err
}

func (g *gpu) Emulated() bool { return false }

func (g *gpu) Capability() int { return g.capability }

// hopper is the first compute capability with clusters and TMA.
const hopper = 90

// needCapability refuses a feature on a GPU that is too old for it.
func (g *gpu) needCapability(least int, feature string) error {
	if g.capability >= least {
		return nil
	}
	return device.Errorf(device.Unsupported, "%s needs compute capability %d.%d, and this GPU has %d.%d",
		feature, least/10, least%10, g.capability/10, g.capability%10)
}

func (g *gpu) BindThread() error {
	return deviceError(cu.SetCurrentContext(g.context), "bind a thread to the GPU")
}

func (g *gpu) Reclaim() error {
	return g.do("wait for the work that the function has queued", func() error {
		if err := cu.SetCurrentContext(g.context); err != nil {
			return err
		}
		return cu.Synchronize()
	})
}

// do runs work and waits for the stream. doing starts the message of a driver's error.
// After a fault, every later call fails with the same error.
func (g *gpu) do(doing string, work func() error) error {
	if g.fault != nil {
		return g.fault
	}
	err := work()
	// A kernel's fault shows only in the wait, and matters more than any error of work.
	// If work has waited itself, it may have added an explanation to that fault.
	if waitErr := g.stream.Synchronize(); waitErr != nil && !isFault(err) {
		err = waitErr
	}
	err = deviceError(err, doing)
	if isFault(err) {
		g.fault = err
	}
	return err
}

func isFault(err error) bool {
	failure, ok := errors.AsType[*device.Error](err)
	return ok && failure.Class == device.Fault
}

// doTimed is do for work that measures a time.
func (g *gpu) doTimed(doing string, work func() (time.Duration, error)) (time.Duration, error) {
	var elapsed time.Duration
	err := g.do(doing, func() error {
		var err error
		elapsed, err = work()
		return err
	})
	return elapsed, err
}
