package shrinktest

import (
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// With fewer rounds at only one end of a message, the other end would time out once the bug is gone.
func TestTheRepeatsOfBothEndsKeepInStep(t *testing.T) {
	t.Parallel()
	optest.Need(t, "ucx")
	result := shrink(t, "corrupts", "testdata/two-repeats.yaml")
	optest.Catch(t, "corrupts", optest.Want{Code: ops.Mismatch, At: "compare"}, result.path)
	optest.Pass(t, result.path)
}
