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
	Memory device.Memory `result:"memory" help:"The kind of memory that the driver reports for its address."`
}

var infoOp = &ops.Spec[infoArgs, infoResult]{
	Name: "mem.info",
	Help: "Asks the driver which kind of memory a buffer is in.",
	Notes: "For plain host memory the answer is `host`, and no driver is opened. The same holds for an empty buffer " +
		"without guards, which has no address.",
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
	HostUsed   int64 `result:"host_used" help:"This process's resident memory in bytes, including the emulated device's."`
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
