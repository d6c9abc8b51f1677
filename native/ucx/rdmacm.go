package ucx

import (
	"net/netip"
	"os"
	"slices"
	"strings"

	"scenariorunner/native/network"
)

// This file decides whether UCX's own listener uses rdmacm, and at which address.

// connectionManagers is the variable that lists the ways in which UCX's listener takes connections.
const connectionManagers = "UCX_SOCKADDR_TLS_PRIORITY"

// confineListeners keeps UCX from using rdmacm, if the machine has RDMA ports and this process may use none.
//
// UCX's listener uses rdmacm whatever UCX_NET_DEVICES says. Linux takes 127.0.0.1 there to mean every address of
// every RDMA port, so other machines would reach a listener on loopback.
func confineListeners(trusted bool, ports []string) {
	_, chosen := os.LookupEnv(connectionManagers)
	if len(ports) == 0 || mayUseAny(ports) || (trusted && chosen) {
		return
	}
	if err := os.Setenv(connectionManagers, "tcp"); err != nil {
		panic(err) // The name and the value are valid.
	}
}

// UCXListenerAddresses is [ListenAddresses] for UCX's own listener, and not for the socket of `bootstrap: socket`.
// The list is never empty.
//
// A listener on loopback needs TCP. If the user's variables leave UCX only RDMA, the listener takes the IP address
// of an RDMA port, which rdmacm needs. A default run opens no RDMA port, and so stays on loopback.
func (c *Context) UCXListenerAddresses() []netip.Addr {
	if len(confined.addresses) > 0 || c.loopback {
		return ListenAddresses()
	}
	addresses, err := network.Addresses()
	if err != nil {
		Warnf("%v", err)
	}
	if address, found := rdmaAddress(c.resources, rdmaPorts("/"), addresses); found {
		return []netip.Addr{address}
	}
	return ListenAddresses()
}

// rdmaAddress gives the first IPv4 address of the ports that UCX has opened, or else their first IPv6 address.
// resources is the text in which UCX lists its transports, with lines that end as in "rc_verbs/mlx5_0:1".
func rdmaAddress(resources string, ports []rdmaPort, addresses []network.Address) (netip.Addr, bool) {
	var candidates []netip.Addr
	for _, port := range ports {
		if !strings.Contains(resources, "/"+port.name+"\n") {
			continue
		}
		for _, address := range addresses {
			if slices.Contains(port.interfaces, address.Interface) {
				candidates = append(candidates, address.Prefix.Addr())
			}
		}
	}
	if len(candidates) == 0 {
		return netip.Addr{}, false
	}
	return slices.MinFunc(candidates, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() }), true
}
