// Package network finds out in which network a process is, and by which interfaces
// it reaches the processes of other networks. It asks the kernel, and sends nothing.
package network

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Address is one address of an interface.
type Address struct {
	Interface string
	// Prefix is the address, with the length of its subnet.
	Prefix netip.Prefix
	// Speed is the interface's, in Mbit/s, or 0 if it tells none.
	Speed int
}

// Place is where a process is.
type Place struct {
	// ID is the same for processes that share their loopback interface.
	ID string
	// Addresses lists the addresses that another network could reach.
	Addresses []Address
	// Sources gives this process's address on the route to each destination that it has a route to.
	Sources map[netip.Addr]netip.Addr
}

// ID names this process's network: a network namespace, in one boot of one machine.
var ID = sync.OnceValues(func() (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	namespace, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(boot)) + " " + namespace, nil
})

// Locate gives this process's place, with its routes to the destinations.
func Locate(destinations []netip.Addr) (Place, error) {
	id, err := ID()
	if err != nil {
		return Place{}, fmt.Errorf("identify the network: %w", err)
	}
	addresses, err := Addresses()
	if err != nil {
		return Place{}, err
	}
	place := Place{ID: id, Addresses: addresses, Sources: map[netip.Addr]netip.Addr{}}
	for _, destination := range destinations {
		// Many machines have the same address on a container bridge. It leads to none of the others.
		if _, own := place.find(destination); own {
			continue
		}
		if source, routed := sourceFor(destination); routed {
			place.Sources[destination] = source
		}
	}
	return place, nil
}

// find gives the place's entry for one of its own addresses.
func (p Place) find(ip netip.Addr) (Address, bool) {
	i := slices.IndexFunc(p.Addresses, func(a Address) bool { return a.Prefix.Addr() == ip })
	if i < 0 {
		return Address{}, false
	}
	return p.Addresses[i], true
}

// Addresses lists the addresses of the running interfaces, without loopback and link-local ones.
func Addresses() ([]Address, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, fmt.Errorf("list the network interfaces: %w", err)
	}
	var found []Address
	for _, device := range interfaces {
		if device.Flags&net.FlagRunning == 0 || device.Flags&net.FlagLoopback != 0 {
			continue
		}
		addresses, err := device.Addrs()
		if err != nil {
			return nil, fmt.Errorf("list the addresses of %s: %w", device.Name, err)
		}
		for _, address := range addresses {
			prefix, err := netip.ParsePrefix(address.String())
			if err == nil && prefix.Addr().IsGlobalUnicast() {
				found = append(found, Address{Interface: device.Name, Prefix: prefix, Speed: speedOf(device.Name)})
			}
		}
	}
	return found, nil
}

// speedOf gives an interface's speed in Mbit/s, or 0.
func speedOf(device string) int {
	// A virtual interface refuses the read, or gives -1.
	text, _ := os.ReadFile(filepath.Join("/sys/class/net", device, "speed"))
	speed, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return max(speed, 0)
}

// sourceFor has the kernel choose a route by connecting a UDP socket, which sends no packet.
func sourceFor(destination netip.Addr) (source netip.Addr, routed bool) {
	const discardPort = 9
	socket, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(destination, discardPort)))
	if err != nil {
		return netip.Addr{}, false
	}
	defer func() { _ = socket.Close() }()
	return socket.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), true
}
