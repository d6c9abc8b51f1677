package ucx

import (
	"os"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const goneExample = "../../docs/examples/rdma/gone.yaml"

// rdmaPlants name a case by its id, where the other plants name a scenario.
var rdmaPlants = []plant{
	{
		bug:      "a put over RDMA loses its last byte",
		scenario: "ucx/put-get[memory=host,size=1048576]",
		want:     mismatchAt("compare: {actual: there, expected: sent}"),
		plant:    loseLastByte,
	},
	{
		bug:      "a deregistered key stays valid",
		scenario: "rdma/gone[event=deregistered]",
		want:     mismatchAt("ucx.flush: {conn: out}, error: peer_lost"),
		plant: func() {
			deregisterOp.Run = func(ops.Call, deregisterArgs) (ops.None, error) { return ops.None{}, nil }
		},
	},
	{
		bug:      "a forced close only flushes",
		scenario: "field/ucx-close-force[bootstrap=socket]",
		want:     optest.Want{Code: ops.Timeout, At: "ucx.wait: {request: sending}"},
		plant: func() {
			before(closeOp, func(_ ops.Call, a *closeArgs) { a.Mode = "flush" })
		},
	},
}

// The stage rdma of CI runs this test in its virtual machine, where the variables allow only RDMA.
func TestSuiteCatchesBugsOverRDMA(t *testing.T) {
	if os.Getenv("RUNNER_TEST_RDMA") == "" {
		t.Skip("set RUNNER_TEST_RDMA=1, and UCX's variables, to test over RDMA")
	}
	for _, p := range rdmaPlants {
		t.Run(p.bug, func(t *testing.T) {
			optest.Catch(t, p.bug, p.want, "--trust", "--require", "rdma", "--timeout", "10s", "--case", p.scenario,
				optest.Scenario("ucx/put-get"), optest.Scenario("field/ucx-close-force"), goneExample)
		})
	}
}
