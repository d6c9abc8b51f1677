package ucx

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// maxListed is how many other requests a time-out names.
const maxListed = 4

// timeout explains a wait that ran out: for what, which message came in its
// place, and what else is pending. Both k and waiter may be nil.
func (m *manager) timeout(awaited string, k *conn, waiter *request) *ops.Error {
	clauses := []string{"waiting for " + awaited}
	if waiter != nil && waiter.sends {
		clauses = append(clauses, "a large send ends only when the peer receives it")
	}
	if k != nil && !slices.Contains(m.connections(), k) {
		clauses = append(clauses, "the connection was closed before that")
	} else if k != nil {
		if lost := k.endpoint.Failure(); lost != nil {
			clauses = append(clauses, fmt.Sprintf("the peer has gone (%v)", lost))
			k.warnOfCallback()
		}
	}
	clauses = append(clauses, m.oldestUnmatched(k))
	if others := m.pending(waiter); others != "" {
		clauses = append(clauses, "also pending: "+others)
	}
	return ops.Errorf(ops.Timeout, "%s", strings.Join(clauses, "; "))
}

// oldestUnmatched looks on the connection first, and then on all the manager's.
func (m *manager) oldestUnmatched(k *conn) string {
	if k != nil {
		p := k.inbound(0, 0)
		if message, found := m.worker.Probe(uint64(p.tag), uint64(p.mask)); found {
			return fmt.Sprintf("%#x is here, unmatched (%d bytes)", wireTag(message.Tag).user(), message.Length)
		}
	}
	if message, found := m.worker.Probe(0, uint64(benchBit)); found {
		tag := wireTag(message.Tag)
		return fmt.Sprintf("%#x is here on connection %d, unmatched (%d bytes)", tag.user(), tag.conn(), message.Length)
	}
	return "no unmatched message is here"
}

func (m *manager) pending(except *request) string {
	var listed []string
	count := 0
	for _, r := range m.openRequests(nil) {
		if r == except || !r.Active() {
			continue
		}
		if count++; count <= maxListed {
			listed = append(listed, r.String())
		}
	}
	if count > maxListed {
		listed = append(listed, fmt.Sprintf("and %d more", count-maxListed))
	}
	return strings.Join(listed, ", ")
}
