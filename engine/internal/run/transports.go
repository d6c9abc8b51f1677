package run

import (
	"slices"

	"scenariorunner/ops"
)

// keepAsTransport adds a note about a connection's transports to the result. It reports false for any other note.
// The caller holds [runningCase.mu].
func (c *runningCase) keepAsTransport(note ops.Note) bool {
	result := c.result
	switch note.Topic {
	case ops.UsedTransport:
		if at, listed := slices.BinarySearch(result.Transports, note.Text); !listed {
			result.Transports = slices.Insert(result.Transports, at, note.Text)
		}
	case ops.UsedRDMA:
		result.RDMA = result.RDMA.Join(ops.RDMAUse(note.Text))
	default:
		return false
	}
	return true
}
