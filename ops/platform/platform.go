// Package platform is the [ops.Platform] of UCX, CUDA and GDRCopy: it finds out
// what a machine offers, and readies a worker to use it.
package platform

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"scenariorunner/native/cuda"
	"scenariorunner/native/device"
	"scenariorunner/native/emulated"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// Native is the platform of the real libraries, with emulation where a machine has no GPU.
type Native struct{}

// Boot implements [ops.Platform].
func (Native) Boot(s ops.Settings) (boot ops.Boot, err error) {
	boot.Defaults = ucx.DefaultEnv(s.Remote)
	if s.Device == ops.CUDA && !cuda.Built {
		boot.Exec, err = cudaBuild()
	}
	return boot, err
}

// cudaBuild finds the build of this program that holds the CUDA device.
func cudaBuild() (string, error) {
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
	return "", fmt.Errorf("%s is neither beside %s nor on PATH (build it with `make cuda`)", name, self)
}

// OpenDevice implements [ops.Platform].
func (Native) OpenDevice(s ops.Settings) (device.Device, error) {
	switch s.Device {
	case ops.CUDA:
		return cuda.Open(s.GPU)
	case ops.Emulated:
		return emulated.Open(), nil
	default:
		return nil, errors.New("the op uses the device, but does not declare that it needs one")
	}
}
