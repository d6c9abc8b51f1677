package launchtest

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const loopback = "127.0.0.1"

// newCluster gives two hosts that share eth0 and eth1. Each also has an interface
// named outside that leads to a third host, and the same address on one named docker0.
func newCluster(t *testing.T) network {
	t.Helper()
	n := newNetwork(t)
	join(t, "eth1", n.near.at("10.213.1.1"), n.far.at("10.213.1.2"))
	for subnet, h := range map[string]host{"10.1.0.": n.near, "10.2.0.": n.far} {
		gateway := newHost(t, subnet+"254")
		join(t, "outside", h.at(subnet+"1"), gateway)
		output(t, "ip", "-n", h.namespace, "route", "add", "default", "via", gateway.address)
		join(t, "docker0", h.at("10.0.0.1"), gateway.at("10.0.0.2"))
	}
	return n
}

// listeners gives the addresses at which the runner's processes listen on the host, over TCP or UDP.
func (h host) listeners(t *testing.T) []string {
	t.Helper()
	var addresses []string
	for line := range strings.Lines(output(t, "ss", "--net", h.namespace, "-Hltunp")) {
		if strings.Contains(line, `"sshd"`) {
			continue
		}
		local := strings.Fields(line)[4]
		if at, err := netip.ParseAddrPort(local); err == nil {
			local = at.Addr().String()
		}
		addresses = append(addresses, local)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func (h host) mustListenAt(t *testing.T, want ...string) {
	t.Helper()
	if got := h.listeners(t); !slices.Equal(got, want) {
		t.Errorf("%s listens at %q, want %q", h.address, got, want)
	}
}

// runCommand gives the words of a run that has the variables.
func runCommand(t *testing.T, variables []string, args ...string) []string {
	t.Helper()
	return slices.Concat([]string{"env"}, variables, []string{self(t), "run", "--fail-on-skip"}, backEnds(t), args)
}

// hold starts a run on the host, and returns once it has come to the steps of _hold.yaml. It lasts to the test's end.
func (h host) hold(t *testing.T, variables []string, args ...string) {
	t.Helper()
	out := t.TempDir()
	results := filepath.Join(out, "results.json")
	wait := h.start(t, runCommand(t, variables, append(args, "--out", out, "--json", results)...)...)
	ended := make(chan *optest.Runner, 1)
	go func() {
		defer close(ended)
		ended <- wait()
	}()
	holds := func() bool {
		_, err := os.Stat(filepath.Join(out, "holding"))
		return err == nil
	}
	optest.Eventually(t, "the run holds or ends", func() bool { return holds() || len(ended) > 0 })
	if !holds() {
		t.Fatalf("the run has ended:\n%s", &(<-ended).Console)
	}
	t.Cleanup(func() {
		for _, pid := range h.processes(t) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended by now.
		}
		<-ended
	})
}

// needRouteChecks skips the test on a UCX whose TCP may pair interfaces that have no route to each other.
func needRouteChecks(t *testing.T) {
	t.Helper()
	file := write(t, t.TempDir(), "version.yaml", `steps: [{assert: 'not version_lt(host.ucx, "1.20")'}]`)
	if optest.Run(t, "", file).Exit == 1 {
		t.Skip("a process with several interfaces needs UCX 1.20 or later")
	}
}

func TestOneNetworkListensOnLoopback(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ variables, flags []string }{
		"no launcher":          {},
		"named interfaces":     {variables: []string{"UCX_NET_DEVICES=eth0,outside"}},
		"launcher":             {flags: []string{"--launch=peer=env"}},
		"launcher and all":     {variables: []string{"UCX_NET_DEVICES=all"}, flags: []string{"--launch=peer=env"}},
		"launcher and trusted": {flags: []string{"--launch=peer=env", "--trust"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newCluster(t)
			n.near.hold(t, test.variables, append(test.flags, "testdata/listens.yaml")...)
			n.near.mustListenAt(t, loopback)
		})
	}
}

func TestProcessesThatAreLaunchedTogetherListenOnLoopback(t *testing.T) {
	t.Parallel()
	n := newCluster(t)
	n.near.hold(t, nil, "--launch=main="+n.byNamespace(t), "--launch=peer="+n.byNamespace(t), "testdata/listens.yaml")
	n.near.mustListenAt(t)
	n.far.mustListenAt(t, loopback)
}

func TestTrustKeepsTheNamedInterface(t *testing.T) {
	t.Parallel()
	n := newCluster(t)
	n.near.hold(t, []string{"UCX_NET_DEVICES=outside,lo"}, "--trust", "testdata/listens.yaml")
	n.near.mustListenAt(t, "10.1.0.1", loopback)
}

func TestTwoNetworksListenOnTheInterfaceBetweenThem(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	write(t, home, "ucx.conf", "UCX_NET_DEVICES=eth1,outside")
	for name, test := range map[string]struct {
		variable  string
		launcher  func(network, *testing.T) string
		near, far []string
	}{
		"default": {
			"UCX_TLS=tcp", network.byNamespace,
			[]string{"10.213.0.1", loopback}, []string{"10.213.0.2", loopback},
		},
		"ucx.conf": {"HOME=" + home, network.byNamespace, []string{"10.213.1.1"}, []string{"10.213.1.2"}},
		"ssh":      {"UCX_NET_DEVICES=eth1", network.bySSH, []string{"10.213.1.1"}, []string{"10.213.1.2"}},
		"rails": {
			"UCX_NET_DEVICES=eth0,eth1,docker0", network.byNamespace,
			[]string{"10.213.0.1", "10.213.1.1"}, []string{"10.213.0.2", "10.213.1.2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "rails" {
				needRouteChecks(t)
			}
			n := newCluster(t)
			n.near.hold(t, []string{test.variable}, "--launch=peer="+test.launcher(n, t), "testdata/listens.yaml")
			n.near.mustListenAt(t, test.near...)
			n.far.mustListenAt(t, test.far...)
		})
	}
}

func TestPeersBehindAGatewayAndOnAnotherInterface(t *testing.T) {
	t.Parallel()
	needRouteChecks(t)
	n := newCluster(t)
	router := newHost(t, "10.214.0.254")
	third := newHost(t, "10.215.0.3")
	join(t, "eth2", n.near.at("10.214.0.1"), router)
	join(t, "eth0", third, router.at("10.215.0.254"))
	output(t, "ip", "netns", "exec", router.namespace, "sh", "-c", "echo 1 > /proc/sys/net/ipv4/ip_forward")
	output(t, "ip", "-n", n.near.namespace, "route", "add", "10.215.0.0/24", "via", router.address)
	output(t, "ip", "-n", third.namespace, "route", "add", "10.214.0.0/24", "via", "10.215.0.254")
	// The two peers have no route to each other, and need none.
	output(t, "ip", "-n", n.far.namespace, "route", "delete", "default")

	n.near.hold(t, nil, "--set=peers=2", "testdata/listens.yaml",
		"--launch=peer0="+n.byNamespace(t), "--launch=peer1=ip netns exec "+third.namespace)
	n.near.mustListenAt(t, "10.213.0.1", "10.214.0.1", loopback)
	n.far.mustListenAt(t, n.far.address, loopback)
	third.mustListenAt(t, third.address, loopback)
}

func TestAgentsListenOnTheInterfaceBetweenThem(t *testing.T) {
	optest.Need(t, "nixl")
	t.Parallel()
	n := newCluster(t)
	n.near.hold(t, nil, "--launch=peer="+n.byNamespace(t), "testdata/agents.yaml")
	n.near.mustListenAt(t, n.near.address, loopback)
	n.far.mustListenAt(t, n.far.address, loopback)

	args := []string{"--launch=peer=" + n.byNamespace(t), "testdata/agents.yaml"}
	n.near.record(t, runCommand(t, []string{"UCX_NET_DEVICES=lo"}, args...)...)().mustFail(t, "leaves out eth0")
}

func TestProgramsGetTheDevicesOfTheirProcess(t *testing.T) {
	t.Parallel()
	n := newCluster(t)
	file := write(t, t.TempDir(), "program.yaml", `
procs: {peer: {}}
steps:
  - {proc.run: {command: [sh, -c, 'test "$UCX_NET_DEVICES" = eth0,lo']}, proc: $(name), each: {name: [main, peer]}}`)
	n.near.launch(t, self(t), n.byNamespace(t), "--trust", file)().mustPass(t)
}

func TestAPeerOutOfReachIsExplained(t *testing.T) {
	t.Parallel()
	n := newCluster(t)
	for _, test := range []struct{ variable, launcher, says string }{
		{"UCX_NET_DEVICES=lo", n.byNamespace(t), "UCX_NET_DEVICES=lo leaves out eth0"},
		{"UCX_NET_DEVICES=docker0", n.byNamespace(t), "UCX_NET_DEVICES=docker0 leaves out eth0"},
		{"UCX_NET_DEVICES=lo", n.byNamespace(t) + " env UCX_NET_DEVICES=eth0", "this process: UCX_NET_DEVICES=lo"},
		{"UCX_TLS=tcp", "ip netns exec " + newHost(t, "").namespace, "the peer: it has no route"},
	} {
		words := runCommand(t, []string{test.variable}, "--launch=peer="+test.launcher, oneCase)
		failure := n.near.record(t, words...)().mustFail(t, test.says)
		if failure.Code != ops.Unreachable {
			t.Errorf("%s gives the code %s, want unreachable", test.variable, failure.Code)
		}
	}
}

func TestAskingWhereAProcessIsCostsNoLaunch(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	log := filepath.Join(t.TempDir(), "launches")
	launcher := n.byNamespace(t) + ` sh -c 'echo launched >> ` + log + `; exec "$0" "$@"'`
	n.near.launch(t, self(t), launcher, oneCase)().mustPass(t)
	if launches := output(t, "cat", log); launches != "launched" {
		t.Errorf("want one launch, got:\n%s", launches)
	}
}
