package ucx

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"scenariorunner/native/network"
)

// Situation holds the facts that decide where a process listens.
type Situation struct {
	// Remote says that the case has processes in other networks, and Links how this process reaches them.
	Remote bool
	Links  []network.Link
	// Trusted says that the case may talk to addresses outside the case.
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
		return // The process is on loopback already, or may use whatever the user names.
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
	var narrowed confinement
	var interfaces []string

	// Listeners take the best link to each network that the user has named, by itself or by its RDMA port.
	bestTo := map[int]network.Link{}
	for _, link := range s.Links {
		if !allowsInterface(list, link.Interface, ports) {
			continue
		}
		best, reached := bestTo[link.Peer]
		if !reached {
			best = link // The links come best first.
			bestTo[link.Peer] = best
			narrowed.addresses = appendNew(narrowed.addresses, link.Address)
		}
		// Interfaces that are named one by one, and are as near as the best, are rails which UCX may use together.
		isRail := !list.excludes && link.Distance == best.Distance
		if list.allows(link.Interface) && (link == best || isRail) {
			interfaces = appendNew(interfaces, link.Interface)
		}
	}

	// Loopback also stands in for allowed interfaces that the case has no need of.
	allowsAnyInterface := list.excludes ||
		slices.ContainsFunc(addresses, func(a network.Address) bool { return list.allows(a.Interface) })
	if list.allows(loopbackDevice) || (len(interfaces) == 0 && allowsAnyInterface) {
		interfaces = append(interfaces, loopbackDevice)
	}
	narrowed.devices = strings.Join(append(otherDevices(list, addresses, ports), interfaces...), ",")
	narrowed.hindrance = hindrance(s, named, bestTo)
	return narrowed
}

// hindrance says why a network of the case is out of reach, or gives "". bestTo holds the link to each other network.
func hindrance(s Situation, named string, bestTo map[int]network.Link) string {
	if s.Remote && len(s.Links) == 0 {
		return "it has no route to the other processes of the case"
	}
	for _, link := range s.Links {
		if _, reached := bestTo[link.Peer]; !reached {
			return fmt.Sprintf("%s=%s leaves out %s, by which it reaches its peers (add that interface)",
				netDevices, named, link.Interface)
		}
	}
	return ""
}

// allowsInterface reports whether the list allows an IP interface, or names an RDMA port of the same hardware.
func allowsInterface(list deviceList, name string, ports []rdmaPort) bool {
	if list.allows(name) {
		return true
	}
	if list.excludes {
		return false
	}
	return slices.ContainsFunc(ports, func(port rdmaPort) bool {
		return list.allows(port.name) && slices.Contains(port.interfaces, name)
	})
}

// otherDevices gives the allowed devices that are not IP interfaces. It keeps
// an entry that names no device at all, so that UCX warns of the mistake.
func otherDevices(list deviceList, addresses []network.Address, ports []rdmaPort) []string {
	var devices []string
	if list.excludes {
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

// appendNew appends the item unless the list has it.
func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// ListenAddresses gives the addresses at which the other processes of the case reach this process.
// The list is never empty.
func ListenAddresses() []netip.Addr {
	if len(confined.addresses) == 0 {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}
	}
	return confined.addresses
}
