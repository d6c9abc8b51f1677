package network

import (
	"cmp"
	"net/netip"
	"slices"
)

// Link is an interface by which a process reaches another network of its case.
type Link struct {
	// Peer numbers that network within the case.
	Peer      int
	Interface string
	// Address is the process's own on that interface.
	Address netip.Addr
	// Distance is lower for a link that is surer to reach the peer.
	Distance Distance
}

// Distance says how sure it is that two addresses reach each other. Less is surer.
type Distance int

const (
	// sameSubnet is for two addresses that route to each other, and need no gateway.
	sameSubnet Distance = iota
	// routedBothWays is for two addresses that route to each other.
	routedBothWays
	// routedOneWay is for a route whose answers would leave from another address.
	routedOneWay
)

// path joins an address of one place with an address of another.
type path struct {
	near, far Address
	distance  Distance
}

// Links gives the links from one of a case's places to the others. Each peer's links
// stand together, the best first, and both ends of a path give it the same rank.
func Links(from Place, places []Place) []Link {
	var links []Link
	seen := map[string]bool{from.ID: true}
	for peer, to := range places {
		if seen[to.ID] {
			continue
		}
		seen[to.ID] = true
		listed := map[string]bool{}
		for _, p := range paths(from, to) {
			// The best path through an interface stands for the others.
			if listed[p.near.Interface] {
				continue
			}
			listed[p.near.Interface] = true
			links = append(links, Link{
				Peer:      peer,
				Interface: p.near.Interface,
				Address:   p.near.Prefix.Addr(),
				Distance:  p.distance,
			})
		}
	}
	return links
}

// paths gives the routes from one place to the addresses of another, the best first.
func paths(from, to Place) []path {
	var found []path
	for _, far := range to.Addresses {
		near, routed := from.find(from.Sources[far.Prefix.Addr()])
		if !routed {
			continue
		}
		p := path{near: near, far: far, distance: routedBothWays}
		switch {
		case to.Sources[near.Prefix.Addr()] != far.Prefix.Addr():
			p.distance = routedOneWay
		case near.Prefix.Contains(far.Prefix.Addr()) && far.Prefix.Contains(near.Prefix.Addr()):
			p.distance = sameSubnet
		}
		found = append(found, p)
	}
	slices.SortFunc(found, comparePaths)
	return found
}

// comparePaths prefers the surer path, then IPv4, then the faster path, and last the lower addresses.
func comparePaths(a, b path) int {
	return cmp.Or(
		cmp.Compare(a.distance, b.distance),
		cmp.Compare(a.near.Prefix.Addr().BitLen(), b.near.Prefix.Addr().BitLen()),
		cmp.Compare(b.speed(), a.speed()),
		slices.CompareFunc(a.sortedEnds(), b.sortedEnds(), netip.Addr.Compare),
	)
}

func (p path) speed() int { return min(p.near.Speed, p.far.Speed) }

// sortedEnds gives the path's addresses in an order that both ends agree on.
func (p path) sortedEnds() []netip.Addr {
	ends := []netip.Addr{p.near.Prefix.Addr(), p.far.Prefix.Addr()}
	slices.SortFunc(ends, netip.Addr.Compare)
	return ends
}

// Refresh gives the links as they are for a process that has these addresses. A launcher may start a process
// on another node each time, or in a new container, where an interface of the same name has another address.
func Refresh(links []Link, addresses []Address) []Link {
	var current []Link
	for _, link := range links {
		var candidates []netip.Addr
		for _, a := range addresses {
			if a.Interface == link.Interface && a.Prefix.Addr().Is4() == link.Address.Is4() {
				candidates = append(candidates, a.Prefix.Addr())
			}
		}
		if len(candidates) == 0 {
			continue
		}
		if !slices.Contains(candidates, link.Address) {
			link.Address = candidates[0]
		}
		current = append(current, link)
	}
	return current
}
