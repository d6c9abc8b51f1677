package ucx

import (
	"slices"
	"strings"
	"testing"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops/optest"
)

// These tests need no RDMA. .ci/rdma-reports has those that do.

// Workers serve one case after another, so each case must get the transports of its own connections.
func TestEachCaseNamesItsTransports(t *testing.T) {
	needUCX(t)
	outcome := optest.Pass(t, "-j", "1", optest.File(t, `matrix:
  tls: [tcp, sysv]
  connects: [true, false]
env: {UCX_TLS: $(tls)}
procs: {peer: {}}
steps:
  - {ucx.open: {}, as: client}
  - {ucx.open: {}, proc: peer, as: server}
  - {ucx.connect: {from: client, to: server}, if: $(connects)}
`))
	want := [][]string{{"tcp"}, nil, {"sysv"}, nil}
	for i, c := range outcome.Cases {
		if !slices.Equal(c.Transports, want[i]) {
			t.Errorf("%s used %q, want %q", c.ID, c.Transports, want[i])
		}
	}
	if !strings.Contains(outcome.Console, "transports: sysv in 1 case, tcp in 1\n") {
		t.Errorf("the last lines do not sum the transports up:\n%s", outcome.Console)
	}
}

func TestAListenersConnectionsNameTheirTransports(t *testing.T) {
	needUCX(t)
	outcome := optest.Pass(t, optest.File(t, `matrix: {bootstrap: [listener, raw]}
env: {UCX_TLS: tcp}
procs: {peer: {}}
steps:
  - {ucx.open: {bootstrap: $(bootstrap)}, as: client}
  - {ucx.open: {bootstrap: $(bootstrap)}, proc: peer, as: server}
  - ucx.connect: {from: client, to: server}
`))
	for _, c := range outcome.Cases {
		if !slices.Equal(c.Transports, []string{"tcp"}) {
			t.Errorf("%s used %q, want tcp", c.ID, c.Transports)
		}
	}
}

// The scenario's variables leave UCX no transport at all on a machine without RDMA, which must not stop the run.
func TestACaseThatRequiresRDMASkipsWithoutIt(t *testing.T) {
	needUCX(t)
	file := optest.File(t, "requires: [rdma]\nenv: {UCX_TLS: rc, UCX_NET_DEVICES: lo}\nsteps: [{ucx.open: {}}]\n")
	cases := optest.Run(t, "", file).Cases
	if len(cases) != 1 || cases[0].Status != "skip" || !strings.Contains(cases[0].Reason, "it needs RDMA") {
		t.Errorf("got %+v", cases)
	}
}

func TestWhichTransportsAreRDMA(t *testing.T) {
	for name := range strings.FieldsSeq("rc_verbs ud_verbs rc_mlx5 ud_mlx5 dc_mlx5 gga_mlx5 rc_gda srd") {
		if !native.IsRDMA(name) {
			t.Errorf("%s is not taken for RDMA", name)
		}
	}
	for name := range strings.FieldsSeq("tcp self sysv posix cma knem xpmem cuda_copy cuda_ipc gdr_copy rocm_ipc") {
		if native.IsRDMA(name) {
			t.Errorf("%s is taken for RDMA", name)
		}
	}
}
