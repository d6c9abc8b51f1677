package ucx

import (
	"fmt"
	"strings"

	"scenariorunner/ops"
)

// maxListed is how many other requests a timeout names.
const maxListed = 4

// timeout explains a wait that ran out: what it waited for, which message came instead, and which other
// requests are pending. k is the connection and waiter the request that was waited for. Either may be nil.
func (m *manager) timeout(awaited string, k *conn, waiter *request) *ops.Error {
	clauses := []string{"waiting for " + awaited}
	title := "waiting for UCX"

	// Say what such a request needs in order to end.
	if waiter != nil {
		title = waiter.verb.String() + " does not end"
		switch waiter.verb {
		case sending, sendingActive:
			clauses = append(clauses, "a large send ends only when the peer receives it")
		case putting, getting:
			clauses = append(clauses, "over TCP it needs the peer to make progress")
		}
	}

	// Say what has become of the connection.
	if k != nil {
		if k.closed() {
			clauses = append(clauses, "the connection was closed before that")
			title += ", on a closed connection"
		} else if lost := k.endpoint.Failure(); lost != nil {
			k.warnOfCallback()
			clauses = append(clauses, fmt.Sprintf("the peer has gone (%v)", lost))
			title += ", and the peer has gone"
		}
	}

	// An unmatched message often shows a wrong tag. It has no bearing on a put or a get.
	if waiter == nil || waiter.remote == nil {
		if unmatched := m.oldestUnmatched(k); unmatched != "" {
			clauses = append(clauses, unmatched)
			title += ", while another message is here"
		} else {
			clauses = append(clauses, "no unmatched message is here")
		}
	}

	if others := m.listPending(waiter); others != "" {
		clauses = append(clauses, "also pending: "+others)
	}
	return &ops.Error{Code: ops.Timeout, Message: strings.Join(clauses, "; "), Title: title}
}

// oldestUnmatched describes a message that no receive has matched, or gives "" if there is none.
// It looks on the connection k first, unless that is nil, and then on all the manager's connections.
func (m *manager) oldestUnmatched(k *conn) string {
	if k != nil || m.raw() {
		var anyTag pattern
		if k != nil {
			anyTag = k.inbound(0, ops.Some[uint64](0))
		}
		if message, found := m.worker.Probe(uint64(anyTag.tag), uint64(anyTag.mask)); found {
			return fmt.Sprintf("%#x is here, unmatched (%d bytes)", m.userTag(wireTag(message.Tag)), message.Length)
		}
	}
	if message, found := m.worker.Probe(0, uint64(benchBit)); found {
		tag := wireTag(message.Tag)
		return fmt.Sprintf("%#x is here on connection %d, unmatched (%d bytes)",
			m.userTag(tag), tag.conn(), message.Length)
	}
	if message, found := m.worker.OldestActive(); found {
		return fmt.Sprintf("an active message with id %d is here, unmatched (%d bytes)",
			message.Label().ID, message.Length)
	}
	return ""
}

// listPending names the first few of the manager's pending requests, leaving one out. It gives "" if there is none.
func (m *manager) listPending(except *request) string {
	var listed []string
	count := 0
	for _, r := range m.openRequests(nil) {
		if r == except || !r.Active() {
			continue
		}
		count++
		if count <= maxListed {
			listed = append(listed, r.String())
		}
	}
	if count > maxListed {
		listed = append(listed, fmt.Sprintf("and %d more", count-maxListed))
	}
	return strings.Join(listed, ", ")
}
