package model

// transfer is a message, a put or a get that is under way.
type transfer struct {
	// link is the transfer's connection, and by the side that sends, puts or gets.
	link *link
	by   side
	// requests holds the request that each side must wait for, or "".
	requests [2]string
	// outcomes holds the key that says how each of those waits must end, or "".
	outcomes [2]string
	// isMessage tells a message, in which both sides have a part, from a put or a get.
	isMessage bool
	// check, if set, writes the steps that check what has arrived.
	check func()
}

// settle waits for the transfers in flight, and checks them.
func (m *model) settle() {
	transfers := m.inFlight
	m.inFlight = nil

	// The server waits first, since a manual server works only in its own steps.
	m.waitOn(server, transfers)
	for _, t := range transfers {
		if t.isMessage {
			m.flushManualServer()
			break
		}
	}
	m.waitOn(client, transfers)

	for _, t := range transfers {
		if t.check != nil {
			t.check()
		}
	}
}

// waitOn writes the waits of one side for some transfers.
func (m *model) waitOn(s side, transfers []transfer) {
	for _, t := range transfers {
		if t.requests[s] != "" {
			m.waitingBlock().add("ucx.wait", pair("request", t.requests[s]), t.outcomes[s])
		}
	}
}

// takeInFlight takes some of the transfers in flight out of the model.
func (m *model) takeInFlight(isWanted func(transfer) bool) []transfer {
	var taken, left []transfer
	for _, t := range m.inFlight {
		if isWanted(t) {
			taken = append(taken, t)
		} else {
			left = append(left, t)
		}
	}
	m.inFlight = left
	return taken
}

// matchAll cancels the receives without a message, and receives the messages without a receive.
func (m *model) matchAll() {
	for _, to := range []side{server, client} {
		for _, q := range m.queuesTo(to) {
			m.cancelAll(q)
			for len(q.messages) > 0 {
				m.receive(q.messages[0].plainReceive())
			}
		}
	}
}

// drain brings all the traffic to an end.
func (m *model) drain() {
	m.matchAll()
	m.settle()
	m.waitingBlock() // The server must not stay frozen.
}

// quiesce drains, and waits until no side owes the other anything, as a program must before it closes.
func (m *model) quiesce() {
	m.drain()
	for _, l := range m.openLinks() {
		for _, end := range l.ends {
			if end != "" {
				m.waitingBlock().add("ucx.wait", pair("conn", end))
			}
		}
	}
}
