package ucx

import (
	"fmt"
	"os"

	"scenariorunner/native/network"
)

// Whereabouts describe a process to its peer, so that a failure to connect can be explained.
type Whereabouts struct {
	// Network is the process's [network.ID], or "" if that is not known.
	Network string
	// Devices is its UCX_NET_DEVICES.
	Devices string
	// Hindrance says why it cannot reach a network of its case, or is "".
	Hindrance string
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
