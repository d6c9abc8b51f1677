package ucx

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"scenariorunner/native/network"
)

// Situation is what decides where a process listens.
type Situation struct {
	// Remote says that its case has processes in other networks, and Links how it reaches them.
	Remote bool
	Links  []network.Link
	// Trusted says that its case may talk to addresses outside the case.
	Trusted bool
	// Prefix is as for [Version].
	Prefix string
}

// confinement is where a process listens.
type confinement struct {
	// devices is the value for UCX_NET_DEVICES.
	devices string
	// addresses are for listeners. With none, they listen on loopback.
	addresses []netip.Addr
	// hindrance says why a network of the case is out of reach, or is "".
	hindrance string
}

// confined is this process's confinement.
var confined confinement

// confineProcess keeps every UCX in this process, and in the programs that it starts, to the devices
// that the case needs and the user allows. Call it once, after setting [Rules] and before UCX starts.
func confineProcess(s Situation) {
	named, inEnvironment := os.LookupEnv(netDevices)
	if !s.Remote && (named == loopbackDevice || s.Trusted) {
		return
	}
	if !inEnvironment {
		named = configuredDevices(s.Prefix)
	}
	addresses, err := network.Addresses()
	if err != nil {
		Warnf("%v", err)
	}
	s.Links = network.Refresh(s.Links, addresses)
	confined = confine(s, named, addresses, rdmaPorts("/"))

	// A trusted case may use the named devices to reach a peer that the runner knows nothing of.
	if s.Trusted && inEnvironment {
		return
	}
	if err := os.Setenv(netDevices, confined.devices); err != nil {
		panic(err) // Names of devices hold no NUL, but UCX must never start without its limit.
	}
}

// confine narrows the named value of UCX_NET_DEVICES, for a machine with these addresses and RDMA ports.
func confine(s Situation, named string, addresses []network.Address, ports []rdmaPort) confinement {
	list := parseDeviceList(named)
	var c confinement
	var interfaces []string

	// Listeners take the best link to each network that the user has named, by itself or by its RDMA port.
	best := map[int]network.Link{}
	for _, link := range s.Links {
		if !allowsInterface(list, link.Interface, ports) {
			continue
		}
		if _, reached := best[link.Peer]; !reached {
			best[link.Peer] = link
			c.addresses = appendNew(c.addresses, link.Address)
		}
		// Interfaces that are named one by one, and are as near as the best, are rails which UCX may use together.
		isRail := !list.open && link.Distance == best[link.Peer].Distance
		if list.allows(link.Interface) && (link == best[link.Peer] || isRail) {
			interfaces = appendNew(interfaces, link.Interface)
		}
	}

	// Loopback also stands in for named interfaces that the case has no need of.
	namesInterface := slices.ContainsFunc(addresses, func(a network.Address) bool { return list.allows(a.Interface) })
	if list.allows(loopbackDevice) || len(interfaces) == 0 && (namesInterface || list.open) {
		interfaces = append(interfaces, loopbackDevice)
	}
	c.devices = strings.Join(append(otherDevices(list, addresses, ports), interfaces...), ",")

	missed := slices.IndexFunc(s.Links, func(link network.Link) bool {
		_, reached := best[link.Peer]
		return !reached
	})
	switch {
	case missed >= 0:
		c.hindrance = fmt.Sprintf("%s=%s leaves out %s, by which it reaches its peers (add that interface)",
			netDevices, named, s.Links[missed].Interface)
	case s.Remote && len(s.Links) == 0:
		c.hindrance = "it has no route to the other processes of the case"
	}
	return c
}

func allowsInterface(list deviceList, name string, ports []rdmaPort) bool {
	if list.open || list.allows(name) {
		return list.allows(name)
	}
	return slices.ContainsFunc(ports, func(port rdmaPort) bool {
		return list.allows(port.name) && slices.Contains(port.interfaces, name)
	})
}

// otherDevices gives the allowed devices that are not IP interfaces. It keeps
// an entry that names no device at all, so that UCX warns of the mistake.
func otherDevices(list deviceList, addresses []network.Address, ports []rdmaPort) []string {
	var devices []string
	if list.open {
		for _, port := range ports {
			if list.allows(port.name) {
				devices = append(devices, port.name)
			}
		}
		return devices
	}
	for _, entry := range list.entries {
		named := func(a network.Address) bool { return standsFor(entry, a.Interface) }
		if !slices.ContainsFunc(addresses, named) && entry != loopbackDevice {
			devices = append(devices, entry)
		}
	}
	return devices
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// ListenAddresses gives the addresses at which the other processes of the case reach this one. There is at least one.
func ListenAddresses() []netip.Addr {
	if len(confined.addresses) == 0 {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}
	}
	return confined.addresses
}

// Whereabouts is what a process tells a peer, so that a failure to connect can be explained.
type Whereabouts struct {
	// Network is its [network.ID], or "" if that is not known.
	Network string
	// Devices is its UCX_NET_DEVICES, and Hindrance why it cannot reach a network of its case, or "".
	Devices, Hindrance string
}

// Here gives this process's whereabouts.
func Here() Whereabouts {
	id, _ := network.ID() // Without it, a failure only goes unexplained.
	return Whereabouts{Network: id, Devices: os.Getenv(netDevices), Hindrance: confined.hindrance}
}

// Elsewhere reports whether a peer is known to be in another network than this process.
func (peer Whereabouts) Elsewhere() bool {
	own := Here().Network
	return peer.Network != "" && own != "" && peer.Network != own
}

// Explanation gives the lines to add to a failure to connect to a peer. It is "" for a peer in this network.
func (peer Whereabouts) Explanation() string {
	if !peer.Elsewhere() {
		return ""
	}
	own := Here()
	var text string
	if own.Hindrance != "" {
		text += "\nthis process: " + own.Hindrance
	}
	if peer.Hindrance != "" {
		text += "\nthe peer: " + peer.Hindrance
	}
	if text != "" {
		return text
	}
	return fmt.Sprintf("\nthe peer is in another network, with %s=%s; this process has %s "+
		"(name a device that joins them, and give the launcher a fixed node)",
		netDevices, peer.Devices, own.Devices)
}
