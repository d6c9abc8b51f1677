package ucx

import (
	"net/netip"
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
