//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
)

// Built reports whether this program holds the CUDA device.
const Built = true

// Probe describes the GPUs, without creating a context on any.
func Probe() (Info, error) {
	first, count, err := find(0)
	if err != nil {
		return Info{}, err
	}
	info := Info{GPUs: count, Driver: fmt.Sprintf("CUDA %d.%d", cu.Version()/1000, cu.Version()%1000/10)}
	if release, err := os.ReadFile("/sys/module/nvidia/version"); err == nil {
		info.Driver = fmt.Sprintf("%s (%s)", strings.TrimSpace(string(release)), info.Driver)
	}
	if info.Name, err = first.Name(); err == nil {
		info.Memory, err = first.TotalMem()
	}
	return info, failure(err, "describe the GPU")
}

// find gives a GPU that can run our kernels, and the number of GPUs.
func find(ordinal int) (d cu.Device, count int, err error) {
	defer func() { err = failure(err, fmt.Sprintf("find GPU %d", ordinal)) }()
	if count, err = cu.NumDevices(); err != nil {
		return 0, 0, err
	}
	if ordinal < 0 || ordinal >= count {
		return 0, 0, device.Errorf(device.Unsupported, "there is no GPU %d: the driver shows %d, counted from 0 (see CUDA_VISIBLE_DEVICES)", ordinal, count)
	}
	if d, err = cu.GetDevice(ordinal); err != nil {
		return 0, 0, err
	}
	capability, err := d.Attributes(cu.ComputeCapabilityMajor, cu.ComputeCapabilityMinor)
	if err == nil && capability[0]*10+capability[1] < 75 {
		err = device.Errorf(device.Unsupported, "GPU %d has compute capability %d.%d, and the kernels need 7.5 (try --device emulated)", ordinal, capability[0], capability[1])
	}
	return d, count, err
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
	// fault is the error that ruined the context, if one has.
	fault error

	// allocations holds each live span, with the bytes that the driver was asked for.
	allocations map[device.Span]int64
	managed     int64

	modules   map[string]module
	functions map[kernel]function
	findings  device.Span
	list      device.Span
	tables    tables
	timer     timer
	signals   signals
	user      userKernel
}

// Open gives the GPU of that ordinal.
func Open(ordinal int) (device.Device, error) {
	d, _, err := find(ordinal)
	if err != nil {
		return nil, err
	}
	g := &gpu{device: d, allocations: map[device.Span]int64{}, modules: map[string]module{}, functions: map[kernel]function{}}
	if err := g.open(); err != nil {
		return nil, failure(err, fmt.Sprintf("open GPU %d", ordinal))
	}
	return g, nil
}

func (g *gpu) open() error {
	values, err := g.device.Attributes(cu.MultiprocessorCount, cu.ComputeCapabilityMajor, cu.ComputeCapabilityMinor)
	if err != nil {
		return err
	}
	g.multiprocessors, g.capability = int64(values[0]), values[1]*10+values[2]
	if g.context, err = g.device.RetainPrimaryCtx(); err != nil {
		return err
	}
	if err := g.BindThread(); err != nil {
		return err
	}
	g.stream, err = cu.MakeStream(cu.NonBlocking)
	return err
}

func (g *gpu) Emulated() bool { return false }

func (g *gpu) BindThread() error {
	return failure(cu.SetCurrentContext(g.context), "bind a thread to the GPU")
}

func (g *gpu) Reclaim() error {
	return g.do("wait for the work that the function has queued", func() error {
		if err := cu.SetCurrentContext(g.context); err != nil {
			return err
		}
		return cu.Synchronize()
	})
}

// do runs work, waits for what it has queued, and remembers a fault for all later calls.
func (g *gpu) do(doing string, work func() error) error {
	if g.fault != nil {
		return g.fault
	}
	err := work()
	if waitErr := g.stream.Synchronize(); waitErr != nil {
		err = waitErr
	}
	err = failure(err, doing)
	if e := (*device.Error)(nil); errors.As(err, &e) && e.Class == device.Fault {
		g.fault = err
	}
	return err
}
