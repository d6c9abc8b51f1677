package ops

import "slices"

// Notes with these topics say which transports a case has used. The engine puts them into the results.
const (
	// The text of a UsedTransport note is the name of a transport, such as tcp.
	UsedTransport = "used transport"
	// The text of a UsedRDMA note is an [RDMAUse].
	UsedRDMA = "used RDMA"
)

// RDMAUse says whether connections have used their machine's RDMA devices.
// It is "" if there was no connection, or no such device.
type RDMAUse string

// The values of [RDMAUse].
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
