package ops

import "slices"

// The notes of these topics say how a case's connections are carried. The engine puts them into the results.
const (
	// UsedTransport has the name of a transport, such as tcp.
	UsedTransport = "used transport"
	// UsedRDMA has an [RDMAUse].
	UsedRDMA = "used RDMA"
)

// RDMAUse says whether connections have used their machine's RDMA devices.
// It is "" if there was no connection, or no such device.
type RDMAUse string

// The uses.
const (
	RDMAUnused RDMAUse = "unused"
	// RDMAUnknown is for a library that was free to use RDMA, and does not tell whether it did.
	RDMAUnknown RDMAUse = "unknown"
	RDMAUsed    RDMAUse = "used"
)

// Join gives the use of two groups of connections together: RDMA was used if either group used it.
func (u RDMAUse) Join(other RDMAUse) RDMAUse {
	weakestFirst := []RDMAUse{RDMAUnused, RDMAUnknown, RDMAUsed}
	if slices.Index(weakestFirst, other) > slices.Index(weakestFirst, u) {
		return other
	}
	return u
}
