package ucx

import (
	"cmp"
	"fmt"
	"strings"

	"scenariorunner/ops"
)

// maxListed is how many other requests a timeout names.
const maxListed = 4

// timeout explains a wait that ran out: for what, which message came in its
// place, and what else is pending. Both k and waiter may be nil.
func (m *manager) timeout(awaited string, k *conn, waiter *request) *ops.Error {
	clauses, title := []string{"waiting for " + awaited}, "waiting for UCX"
	if waiter != nil {
		title = waiter.verb.String() + " does not end"
		switch waiter.verb {
		case sending, sendingActive:
			clauses = append(clauses, "a large send ends only when the peer receives it")
		case putting, getting:
			clauses = append(clauses, "on most transports it needs the peer to make progress")
		}
	}
	if k != nil && k.closed() {
		clauses = append(clauses, "the connection was closed before that")
		title += ", on a closed connection"
	} else if k != nil {
		if lost := k.endpoint.Failure(); lost != nil {
			clauses = append(clauses, fmt.Sprintf("the peer has gone (%v)", lost))
			k.warnOfCallback()
			title += ", and the peer has gone"
		}
	}
	// Messages have no bearing on a put or a get.
	if waiter == nil || waiter.remote == nil {
		unmatched := m.oldestUnmatched(k)
		if clauses = append(clauses, cmp.Or(unmatched, "no unmatched message is here")); unmatched != "" {
			title += ", while another message is here"
		}
	}
	if others := m.pending(waiter); others != "" {
		clauses = append(clauses, "also pending: "+others)
	}
	return &ops.Error{Code: ops.Timeout, Message: strings.Join(clauses, "; "), Title: title}
}

// oldestUnmatched looks on the connection first, and then on all the manager's. It gives "" if there is none.
func (m *manager) oldestUnmatched(k *conn) string {
	if k != nil || m.raw() {
		var p pattern
		if k != nil {
			p = k.inbound(0, ops.Some[uint64](0))
		}
		if message, found := m.worker.Probe(uint64(p.tag), uint64(p.mask)); found {
			return fmt.Sprintf("%#x is here, unmatched (%d bytes)", m.user(wireTag(message.Tag)), message.Length)
		}
	}
	if message, found := m.worker.Probe(0, uint64(benchBit)); found {
		tag := wireTag(message.Tag)
		return fmt.Sprintf("%#x is here on connection %d, unmatched (%d bytes)", m.user(tag), tag.conn(), message.Length)
	}
	if message, found := m.worker.OldestActive(); found {
		return fmt.Sprintf("an active message with id %d is here, unmatched (%d bytes)", message.Label().ID, message.Length)
	}
	return ""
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
