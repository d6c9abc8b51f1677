package ucx

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"scenariorunner/native/network"
)

// fabric gives the ports of a made-up machine, which has InfiniBand, RoCE, and a port that is down.
func fabric(t *testing.T) []rdmaPort {
	t.Helper()
	root := t.TempDir()
	for path, text := range map[string]string{
		"dev/infiniband/uverbs0":                                "",
		"sys/class/infiniband/mlx5_0/ports/1/state":             "4: ACTIVE\n",
		"sys/class/infiniband/mlx5_0/device/net/ib0":            "",
		"sys/class/infiniband/mlx5_1/ports/1/state":             "1: DOWN\n",
		"sys/class/infiniband/mlx5_2/ports/1/state":             "4: ACTIVE\n",
		"sys/class/infiniband/mlx5_2/ports/1/gid_attrs/ndevs/0": "eth1\n",
	} {
		path = filepath.Join(root, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return rdmaPorts(root)
}

func TestNamedDevicesAreNarrowedToWhatTheCaseNeeds(t *testing.T) {
	addresses := []network.Address{{Interface: "eth0"}, {Interface: "eth1"}, {Interface: "ib0"}}
	remote := Situation{Remote: true, Links: []network.Link{
		{Interface: "eth0", Address: netip.MustParseAddr("10.0.0.1")},
		{Interface: "ib0", Address: netip.MustParseAddr("10.2.0.1")},
	}}
	ports := fabric(t)
	for _, test := range []struct {
		situation                 Situation
		named, devices, addresses string
		hindered                  bool
	}{
		{Situation{}, "all", "mlx5_0:1,mlx5_2:1,lo", "[]", false},
		{Situation{}, "eth[0-1]", "lo", "[]", false},
		{Situation{}, "mlx5_0:1", "mlx5_0:1", "[]", false},
		{Situation{}, "eth0,misspelt", "misspelt,lo", "[]", false},
		{remote, "all", "mlx5_0:1,mlx5_2:1,eth0,lo", "[10.0.0.1]", false},
		{remote, "^eth0,mlx5_2", "mlx5_0:1,ib0,lo", "[10.2.0.1]", false},
		{remote, "ib0,eth1,eth0", "eth0,ib0", "[10.0.0.1]", false},
		{remote, "mlx5_0:1", "mlx5_0:1", "[10.2.0.1]", false},
		{remote, "mlx5_2:1", "mlx5_2:1", "[]", true},
		{remote, "eth1", "lo", "[]", true},
		{Situation{Remote: true}, "all", "mlx5_0:1,mlx5_2:1,lo", "[]", true},
	} {
		got := confine(test.situation, test.named, addresses, ports)
		hindered := got.hindrance != ""
		if got.devices != test.devices || fmt.Sprint(got.addresses) != test.addresses || hindered != test.hindered {
			t.Errorf("got %v for %+v", got, test)
		}
	}
}
