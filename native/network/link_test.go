package network

import (
	"fmt"
	"net/netip"
	"testing"
)

func address(device, prefix string, speed int) Address {
	return Address{Interface: device, Prefix: netip.MustParsePrefix(prefix), Speed: speed}
}

// routes takes each destination, followed by its source.
func routes(pairs ...string) map[netip.Addr]netip.Addr {
	sources := map[netip.Addr]netip.Addr{}
	for i := 0; i < len(pairs); i += 2 {
		sources[netip.MustParseAddr(pairs[i])] = netip.MustParseAddr(pairs[i+1])
	}
	return sources
}

func TestBothEndsRankTheirLinksAlike(t *testing.T) {
	near := Place{
		ID: "near",
		Addresses: []Address{
			address("uplink", "10.0.0.1/24", 400_000), address("routed", "10.1.0.1/24", 400_000),
			address("six", "fd00::1/64", 400_000), address("slow", "10.3.0.1/24", 1000),
			address("fast", "10.4.0.1/24", 100_000),
		},
		Sources: routes("10.9.0.2", "10.0.0.1", "10.2.0.2", "10.1.0.1", "fd00::2", "fd00::1",
			"10.3.0.2", "10.3.0.1", "10.4.0.2", "10.4.0.1"),
	}
	far := Place{
		ID: "far",
		Addresses: []Address{
			address("fast", "10.4.0.2/24", 100_000), address("slow", "10.3.0.2/24", 1000),
			address("six", "fd00::2/64", 400_000),
			address("bridge", "10.9.0.2/24", 400_000), address("routed", "10.2.0.2/24", 400_000),
		},
		Sources: routes("10.1.0.1", "10.2.0.2", "fd00::1", "fd00::2", "10.3.0.1", "10.3.0.2", "10.4.0.1", "10.4.0.2"),
	}
	places := []Place{near, far, far, near}
	for i, want := range []string{
		"[{1 fast 10.4.0.1 0} {1 slow 10.3.0.1 0} {1 six fd00::1 0} {1 routed 10.1.0.1 1} {1 uplink 10.0.0.1 2}]",
		"[{0 fast 10.4.0.2 0} {0 slow 10.3.0.2 0} {0 six fd00::2 0} {0 routed 10.2.0.2 1}]",
	} {
		if got := fmt.Sprint(Links(places[i], places)); got != want {
			t.Errorf("%s has the links %s, want %s", places[i].ID, got, want)
		}
	}
}

func TestLinksFollowAProcessToAnotherNode(t *testing.T) {
	links := []Link{
		{Interface: "kept", Address: netip.MustParseAddr("10.0.0.2")},
		{Interface: "moved", Address: netip.MustParseAddr("10.1.0.2")},
		{Interface: "gone", Address: netip.MustParseAddr("10.2.0.2")},
	}
	got := fmt.Sprint(Refresh(links, []Address{
		address("kept", "10.0.0.1/24", 0), address("kept", "10.0.0.2/24", 0),
		address("moved", "fd00::3/64", 0), address("moved", "10.1.0.3/24", 0),
	}))
	if want := "[{0 kept 10.0.0.2 0} {0 moved 10.1.0.3 0}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
