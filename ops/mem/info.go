package mem

import (
	"runtime/debug"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
)

type infoArgs struct {
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" is:"read" help:"The buffer to ask about."`
}

type infoResult struct {
	Memory device.Memory `result:"memory" help:"The kind of memory that the driver takes its address for."`
}

var infoOp = &ops.Spec[infoArgs, infoResult]{
	Name: "mem.info",
	Help: "Asks the driver what memory a buffer lies in.",
	Notes: "A buffer in plain host memory is `host` without a driver being opened. " +
		"So is an empty one without guards, which has no address.",
	Run: func(c ops.Call, a infoArgs) (infoResult, error) {
		span := a.Buffer.Get().Span
		if span.Memory == device.Host {
			return infoResult{Memory: device.Host}, nil
		}
		d, err := c.Device()
		if err != nil {
			return infoResult{}, err
		}
		m, err := d.MemoryAt(span.Address)
		return infoResult{Memory: m}, err
	},
}

type usageResult struct {
	HostUsed   int64 `result:"host_used" help:"The bytes that this process has resident, an emulated device's among them."`
	DeviceFree int64 `result:"device_free" help:"The bytes that are free on its device."`
}

var usageOp = &ops.Spec[ops.None, usageResult]{
	Name:   "mem.usage",
	Help:   "Measures the memory in use, to show a leak.",
	Notes:  "Without a GPU, it marks the case as emulated only if the scenario reads `device_free`.",
	Needs:  ops.NeedDevice,
	Alone:  true,
	Traits: func(ops.None) ops.Traits { return ops.Traits{DeviceFields: []string{"device_free"}} },
	Run: func(c ops.Call, _ ops.None) (usageResult, error) {
		d, err := c.Device()
		if err != nil {
			return usageResult{}, err
		}
		free, err := d.Available()
		if err != nil {
			return usageResult{}, err
		}
		// The worker's own garbage would look like a leak.
		debug.FreeOSMemory()
		used, err := host.Used()
		return usageResult{HostUsed: used, DeviceFree: free}, err
	},
}
