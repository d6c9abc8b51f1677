//go:build cuda

package py_test

import (
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// onGPU gives the arguments of a run with RUNNER_PYTHON, which needs torch for CUDA and Triton.
func onGPU(args ...string) []string { return append([]string{"--device", "cuda", "--trust"}, args...) }

func TestOnAGPU(t *testing.T) {
	optest.Pass(t, onGPU("testdata/arrays.yaml", "testdata/device.yaml", "testdata/pieces.yaml",
		"testdata/gpu-bench.yaml", examples+"scale_keys.yaml")...)
}

func TestBugsOnAGPUAreCaught(t *testing.T) {
	for bug, want := range map[string]optest.Want{
		"overrun":          {Code: ops.Mismatch, At: "mem.alloc", Says: "past the end"},
		"changed_in":       {Code: ops.Mismatch, At: "$(bug)", Says: "is an in"},
		"write_after_free": {Code: ops.Stale, At: "py.load", Says: "freed"},
		"fault":            {Code: ops.DeviceFault, At: "$(bug)"},
		"crash":            {Code: ops.Crash, At: "$(bug)"},
	} {
		optest.Catch(t, "", want, onGPU("--set", "bug="+bug, "testdata/gpu.yaml")...)
	}
}
