package ucx

import (
	"net/netip"
	"os"
	"testing"

	"scenariorunner/native/network"
)

func TestAListenerTakesTheAddressOfAPortThatUCXHasOpened(t *testing.T) {
	ports := []rdmaPort{
		{name: "mlx5_0:1", interfaces: []string{"ib0"}},
		{name: "mlx5_1:1", interfaces: []string{"ib1"}},
		{name: "mlx5_2:1", interfaces: []string{"ib2"}},
	}
	addresses := []network.Address{
		{Interface: "eth0", Prefix: netip.MustParsePrefix("192.0.2.1/24")},
		{Interface: "ib0", Prefix: netip.MustParsePrefix("198.51.100.1/24")},
		{Interface: "ib1", Prefix: netip.MustParsePrefix("2001:db8::1/64")},
		{Interface: "ib1", Prefix: netip.MustParsePrefix("203.0.113.1/24")},
	}
	for resources, want := range map[string]string{
		"tcp/lo\n":                               "",
		"tcp/eth0\ntcp/ib0\n":                    "",
		"rc_verbs/mlx5_0:1\nrc_verbs/mlx5_1:1\n": "198.51.100.1",
		"rc_verbs/mlx5_1:1\n":                    "203.0.113.1",
		"rc_verbs/mlx5_2:1\n":                    "",
		"rc_verbs/mlx5_0:10\n":                   "",
	} {
		got := ""
		if address, found := rdmaAddress(resources, ports, addresses); found {
			got = address.String()
		}
		if got != want {
			t.Errorf("with %q, the address is %q, want %q", resources, got, want)
		}
	}
}

func TestRdmacmIsOnlyForAProcessThatMayUseRDMA(t *testing.T) {
	ports := []string{"mlx5_0:1"}
	for _, test := range []struct {
		name, devices string
		trusted       bool
		ports         []string
		chosen, want  string
	}{
		{name: "a default run", devices: "lo", ports: ports, want: "tcp"},
		{name: "a trusted run", devices: "lo", trusted: true, ports: ports, want: "tcp"},
		{name: "an untrusted choice", devices: "lo", ports: ports, chosen: "rdmacm", want: "tcp"},
		{name: "a trusted choice", devices: "lo", trusted: true, ports: ports, chosen: "rdmacm", want: "rdmacm"},
		{name: "an allowed port", devices: "mlx5_0:1", ports: ports},
		{name: "no RDMA", devices: "lo"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv(netDevices, test.devices)
			t.Setenv(connectionManagers, test.chosen)
			if test.chosen == "" {
				_ = os.Unsetenv(connectionManagers) // The name is valid.
			}
			confineListeners(test.trusted, test.ports)
			if got := os.Getenv(connectionManagers); got != test.want {
				t.Errorf("%s is %q, want %q", connectionManagers, got, test.want)
			}
		})
	}
}
