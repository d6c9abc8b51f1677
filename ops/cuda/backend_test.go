package cuda

import (
	"strings"
	"testing"

	native "scenariorunner/native/cuda"
	"scenariorunner/ops"
)

func TestTheDeviceIsEmulatedOnlyOnRequestOrWithoutAGPU(t *testing.T) {
	for _, flag := range []string{ops.Auto, backendName, ops.Emulated} {
		for _, hasGPU := range []bool{false, true} {
			decision := decide(ops.Settings{}.With(deviceFlag, flag), hasGPU)
			if want := flag == ops.Emulated || !hasGPU; (decision.Emulated != "") != want {
				t.Errorf("--device %s, with a GPU %t: got %q", flag, hasGPU, decision.Emulated)
			}
		}
	}
}

func TestAMissingCUDABuildNamesTheRemedy(t *testing.T) {
	if native.Built {
		t.Skip("this is the CUDA build")
	}
	if _, err := executable(ops.Settings{OnGPU: true}); err == nil || !strings.Contains(err.Error(), "make cuda") {
		t.Errorf("got %v", err)
	}
}
