//go:build cuda

package kv

import (
	"runtime"
	"sync"

	"scenariorunner/native/cuda"
	"scenariorunner/native/device"
	"scenariorunner/ops/optest"
)

// In the build for a GPU, the tests of layouts run on that GPU.
func init() {
	open := sync.OnceValues(func() (d device.Device, err error) {
		optest.Lasting(func() { d, err = cuda.Open(0) })
		return d, err
	})
	useGPU = func(r *rig) {
		// The test's goroutine keeps its thread until it ends.
		runtime.LockOSThread()
		d, err := open()
		r.Must(err)
		r.Must(d.BindThread())
		r.On = d
	}
}
