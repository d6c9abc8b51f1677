//go:build !cuda

package cuda

import "scenariorunner/native/device"

// Built reports whether this program holds the CUDA device.
const Built = false

func errNotBuilt() error {
	return device.Errorf(device.Unsupported, "this program was built without CUDA (runner-cuda has it)")
}

// Probe describes the GPUs, without creating a context on any.
func Probe() (Info, error) { return Info{}, errNotBuilt() }

// Open gives the GPU of that ordinal.
func Open(ordinal int) (device.Device, error) { return nil, errNotBuilt() }
