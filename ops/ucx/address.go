package ucx

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// resolve gives the addresses that an argument stands for, IPv4 first. An empty host is every interface.
func resolve(ctx context.Context, argument string, address ops.Address) ([]netip.AddrPort, error) {
	host, portText, err := net.SplitHostPort(string(address))
	if err != nil {
		return nil, ops.Mistakef(argument, "%q is not host:port (an IPv6 host goes in square brackets)", address)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, ops.Mistakef(argument, "the port of %q is not a number from 0 to 65535", address)
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", cmp.Or(host, "0.0.0.0"))
	if err != nil {
		return nil, ops.Errorf(ops.Unreachable, "%v", err)
	}
	var found []netip.AddrPort
	for _, ip := range ips {
		found = append(found, netip.AddrPortFrom(ip.Unmap(), uint16(port)))
	}
	slices.SortStableFunc(found, func(a, b netip.AddrPort) int { return a.Addr().BitLen() - b.Addr().BitLen() })
	return found, nil
}

// listenAddresses gives the addresses at which a manager is to listen. The list is never empty.
func listenAddresses(
	c ops.Call, library *native.Context, listen ops.Opt[ops.Address], bootstrap string,
) ([]netip.AddrPort, error) {
	if !listen.Set {
		ips := native.ListenAddresses()
		if bootstrap != socketBootstrap {
			ips = library.UCXListenerAddresses()
		}
		var addresses []netip.AddrPort
		for _, ip := range ips {
			addresses = append(addresses, netip.AddrPortFrom(ip, 0))
		}
		return addresses, nil
	}
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	found, err := resolve(ctx, "listen", listen.Value)
	if err != nil {
		return nil, err
	}
	return found[:1], nil
}

// localNetworks gives the address and subnet of each interface that is running.
func localNetworks() ([]netip.Prefix, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("list the network interfaces: %w", err)
	}
	var networks []netip.Prefix
	for _, i := range interfaces {
		if i.Flags&net.FlagRunning == 0 {
			continue
		}
		addresses, err := i.Addrs()
		if err != nil {
			return nil, fmt.Errorf("list the addresses of %s: %w", i.Name, err)
		}
		for _, a := range addresses {
			if network, err := netip.ParsePrefix(a.String()); err == nil {
				networks = append(networks, network)
			}
		}
	}
	return networks, nil
}

// advertise gives the addresses to tell peers of a listener that is bound to every interface:
// the addresses of its family that other machines could reach, or else loopback.
func advertise(at netip.AddrPort, local []netip.Prefix) []netip.AddrPort {
	var found []netip.AddrPort
	for _, network := range local {
		if ip := network.Addr(); ip.IsGlobalUnicast() && ip.Is4() == at.Addr().Is4() {
			found = append(found, netip.AddrPortFrom(ip, at.Port()))
		}
	}
	if found != nil {
		return found
	}
	loopback := netip.IPv6Loopback()
	if at.Addr().Is4() {
		loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return []netip.AddrPort{netip.AddrPortFrom(loopback, at.Port())}
}

// nearestFirst orders a peer's addresses by how likely they are to lead to the peer.
func nearestFirst(addresses []netip.AddrPort, local []netip.Prefix) []netip.AddrPort {
	const (
		onOurSubnet = iota
		distant
		// Many machines share such an address, as of a container bridge. It leads to the peer only if the peer is here.
		alsoOurs
	)
	rank := func(a netip.AddrPort) int {
		switch {
		case slices.ContainsFunc(local, func(n netip.Prefix) bool { return n.Addr() == a.Addr() }):
			return alsoOurs
		case slices.ContainsFunc(local, func(n netip.Prefix) bool { return n.Contains(a.Addr()) }):
			return onOurSubnet
		default:
			return distant
		}
	}
	return slices.SortedStableFunc(slices.Values(addresses), func(a, b netip.AddrPort) int { return rank(a) - rank(b) })
}

// reachableAt gives the addresses at which peers reach a listener that is bound to the address.
func reachableAt(bound netip.AddrPort) ([]netip.AddrPort, error) {
	if !bound.Addr().IsUnspecified() {
		return []netip.AddrPort{bound}, nil
	}
	local, err := localNetworks()
	if err != nil {
		return nil, err
	}
	return advertise(bound, local), nil
}

// checkFamily refuses an address that would make UCX's listener hang, or abort the process.
func checkFamily(address netip.AddrPort) error {
	families := os.Getenv("UCX_TCP_AF_PRIO")
	if address.Addr().Is6() && families != "inet6" {
		return ops.Errorf(ops.Unsupported, "UCX's listener cannot use %v unless UCX_TCP_AF_PRIO is inet6 "+
			"(set it under env, or use bootstrap: socket)", address)
	}
	if address.Addr().Is4() && strings.HasPrefix(families, "inet6") {
		return ops.Errorf(ops.Unsupported, "UCX's listener cannot use %v while UCX_TCP_AF_PRIO prefers inet6 "+
			"(use an IPv6 address, or bootstrap: socket)", address)
	}
	return nil
}
