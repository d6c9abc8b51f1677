package ucx

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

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

// listenAddresses gives the addresses at which a manager listens. There is at least one.
func listenAddresses(c ops.Call, listen ops.Opt[ops.Address]) ([]netip.AddrPort, error) {
	if !listen.Set {
		var addresses []netip.AddrPort
		for _, ip := range native.ListenAddresses() {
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

// advertise gives the addresses of a listener on every interface: those of its
// family that other machines could reach, or else loopback.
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

// nearestFirst orders a peer's addresses: neighbours on a subnet of ours, then
// distant ones, then those that we have too, which many machines share (a
// container bridge) and which lead to the peer only if it is here.
func nearestFirst(addresses []netip.AddrPort, local []netip.Prefix) []netip.AddrPort {
	rank := func(a netip.AddrPort) int {
		switch {
		case slices.ContainsFunc(local, func(n netip.Prefix) bool { return n.Addr() == a.Addr() }):
			return 2
		case slices.ContainsFunc(local, func(n netip.Prefix) bool { return n.Contains(a.Addr()) }):
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(addresses), func(a, b netip.AddrPort) int { return rank(a) - rank(b) })
}
