// Package cuda is the [device.Device] on an NVIDIA GPU, with its kernels.
//
// Only a build with the tag cuda holds the device. Such a program links the
// driver and starts it before main, and exits there if that fails. Any build
// can ask whether a GPU is [Present].
package cuda

import (
	"io/fs"
	"os"
)

// Info describes the GPUs that the driver shows to this process.
type Info struct {
	GPUs int
	// Name and Memory, in bytes, describe the first GPU.
	Name   string
	Memory int64
	// Driver is the driver's version and the newest CUDA that it runs.
	Driver string
}

// Present reports whether the machine has an NVIDIA driver and a GPU, working
// or not. It loads no library.
func Present() bool { return presentIn(os.DirFS("/")) }

func presentIn(root fs.FS) bool {
	has := func(pattern string) bool {
		found, _ := fs.Glob(root, pattern) // Glob fails only on a malformed pattern.
		return len(found) > 0
	}
	// A container sees its host's /proc/driver, but only the device files it was given.
	native := has("dev/nvidiactl") && has("dev/nvidia[0-9]*")
	// Under WSL, every maker's GPU is /dev/dxg.
	wsl := has("dev/dxg") && has("usr/lib/wsl/lib/libcuda.so*")
	return native || wsl
}
