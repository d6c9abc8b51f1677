package ops

import (
	"fmt"
	"testing"

	"scenariorunner/native/device"
)

func TestATitleHasNoParticulars(t *testing.T) {
	for want, err := range map[string]error{
		"cannot copy … bytes into …": Errorf(Invalid, "cannot copy %d bytes into %#x (see %s)", 1, 2, "mem.view"),
		"… differ":                   Errorf(Mismatch, "%d differ:\n  %s", 3, "offset 0"),
		"… is stale":                 fmt.Errorf("in round 7: %w", Errorf(Stale, "%q is stale: %v", "b", "freed")),
		"block … is outside":         device.Errorf(device.Fault, "block %d is outside", 9),
		"the pool is 90% full":       Errorf(Busy, "the pool is 90%% full"),
		"…% of … blocks are lost":    Errorf(Mismatch, "%.1f%% of %d blocks are lost", 2.5, 40),
		"%d is no number":            device.Errorf(device.Invalid, "%%d is no number: %s", "100%s"),
		"CUDA_ERROR_UNKNOWN":         &device.Error{Message: "at 0x10", Native: "CUDA_ERROR_UNKNOWN"},
		"":                           Errorf(Busy, "%v (take another)", "port 4001"),
	} {
		if got := Classify(err).Title; got != want {
			t.Errorf("%q has the title %q, want %q", err, got, want)
		}
	}
}
