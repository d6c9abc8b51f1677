package cuda

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	native "scenariorunner/native/cuda"
	"scenariorunner/native/device"
	"scenariorunner/native/emulated"
	"scenariorunner/ops"
)

const (
	// backendName is the word of `requires`, and the value of --device and of host.device that means a real GPU.
	backendName = "cuda"
	deviceFlag  = "device"

	// The keys of the GPU's name and of its driver's version in a record.
	gpuKey    = "gpu"
	driverKey = "driver"
)

// Backend opens the device: an NVIDIA GPU, or its emulation where the machine has none.
// A program that has ops with [ops.NeedDevice], but no CUDA ops, lists this back end in its Backends.
var Backend = &ops.Backend{
	Name:    backendName,
	Title:   "CUDA",
	Related: []*ops.Backend{compilerBackend, sanitizerBackend},
	Flags: []ops.Flag{{
		Name:     deviceFlag,
		Help:     "the device: `auto`, cuda or emulated",
		Words:    []string{ops.Auto, backendName, ops.Emulated},
		Requires: map[string]string{backendName: backendName},
		Replayed: []string{ops.Emulated},
	}},

	Decide: func(s ops.Settings) ops.Decision { return decide(s, native.Present()) },
	Probe:  probe,
	Remedy: "this machine has a GPU, but it cannot be used; --device emulated runs without it",
	Offers: []ops.Offer{{Word: backendName, Describe: describeGPU}},

	Prefix:     "CUDA_",
	Tunable:    func(name, _ string) bool { return slices.Contains(tunable, name) },
	Executable: executable,
	OpenDevice: openDevice,

	Keys: []ops.RecordKey{
		{Name: gpuKey, Label: "GPU"},
		{Name: ops.GPUsKey, Label: "GPUs", InExpressions: true, Blank: int64(0)},
		{Name: ops.GPUMemoryKey, Label: "GPU memory", Bytes: true},
		{Name: driverKey, Label: "driver"},
	},
	Summary: summarize,
}

var usesCUDA = []*ops.Backend{Backend}

// tunable lists the variables that only tune CUDA.
// Any other variable may start a debugger, load a library or write a file.
var tunable = []string{
	"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING",
	"CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_CACHE_DISABLE", "CUDA_FORCE_PTX_JIT", "CUDA_MANAGED_FORCE_DEVICE_ALLOC",
}

// decide takes the GPU if the machine has one, working or not: a broken GPU is an error, and never a fall-back.
func decide(s ops.Settings, hasGPU bool) ops.Decision {
	switch {
	case s.Flag(deviceFlag) == ops.Emulated:
		return ops.Decision{Emulated: "it needs a real GPU, and --device is emulated"}
	case !hasGPU:
		return ops.Decision{Emulated: "it needs a real GPU, and this machine has no NVIDIA driver or device"}
	default:
		return ops.Decision{}
	}
}

func probe(c ops.Call) (ops.Finding, error) {
	info, err := native.Probe()
	if err != nil {
		return ops.Finding{}, err
	}
	if _, err := c.Device(); err != nil {
		return ops.Finding{}, err
	}
	return ops.Finding{Record: ops.Record{
		ops.GPUsKey:      int64(info.GPUs),
		gpuKey:           info.Name,
		ops.GPUMemoryKey: info.Memory,
		driverKey:        info.Driver,
	}}, nil
}

func summarize(r ops.Record) string {
	if r.Text(ops.DeviceKey) == "" {
		return ""
	}
	return "device " + r.Text(ops.DeviceKey) + ops.InBrackets(r.Text(gpuKey))
}

func describeGPU(h ops.Host) (has, without string) {
	r := h.Record
	gibibytes := float64(r.Int(ops.GPUMemoryKey)) / (1 << 30)
	has = fmt.Sprintf("%d × %s, %.0f GiB, driver %s", r.Int(ops.GPUsKey), r.Text(gpuKey), gibibytes, r.Text(driverKey))
	return has, "The device is emulated. For real results, run on an NVIDIA GPU, with runner-cuda beside runner."
}

// executable finds the build of this program that links the driver, for a worker that needs it.
func executable(s ops.Settings) (string, error) {
	if !s.OnGPU || native.Built {
		return "", nil
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	name := filepath.Base(self) + "-cuda"
	for _, candidate := range []string{self + "-cuda", name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is neither beside %s nor on PATH "+
		"(copy it from the release's bin folder, or in a source tree build it with `make cuda`)", name, self)
}

func openDevice(s ops.Settings) (device.Device, error) {
	switch {
	case s.EmulatedDevice:
		return emulated.Open(), nil
	case s.OnGPU:
		return native.Open(s.GPU)
	default:
		return nil, errors.New("the op uses the device, but does not declare that it needs one")
	}
}
