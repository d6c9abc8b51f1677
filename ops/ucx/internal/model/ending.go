package model

// transfer is a message, a put or a get that is under way.
type transfer struct {
	// requests holds the request that each side must wait for, or "".
	requests [2]string
	// outcomes holds the key that says how each of those waits must end, or "".
	outcomes [2]string
	// involvesServer says that the server has a part in the transfer.
	involvesServer bool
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
		if t.involvesServer {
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

// extent says how much of the traffic is brought to an end.
type extent uint8

const (
	everything extent = iota
	// exceptClientsMessages leaves the client's messages that no receive has matched, for an abrupt ending to cut off.
	exceptClientsMessages
)

// drain cancels the receives without a message, receives the messages without a receive, and waits for all.
func (m *model) drain(how extent) {
	for _, to := range []side{server, client} {
		receivesAll := how == everything || to == client
		for _, q := range m.queuesTo(to) {
			for len(q.receives) > 0 {
				m.cancelOldest(q)
			}
			for receivesAll && len(q.messages) > 0 {
				m.receive(q.messages[0].plainReceive())
			}
		}
	}
	m.settle()
	m.waitingBlock() // The server must not stay frozen.
}

// quiesce drains, and waits until no side owes the other anything, as a program must before it closes.
func (m *model) quiesce(how extent) {
	m.drain(how)
	for _, l := range m.openLinks() {
		for _, s := range []side{client, server} {
			// The client's end cannot become quiet while it has messages that nobody receives.
			canBeQuiet := how == everything || s == server
			if canBeQuiet && l.ends[s] != "" {
				m.waitingBlock().add("ucx.wait", pair("conn", l.ends[s]))
			}
		}
	}
}

// finish writes the program's ending.
func (m *model) finish() {
	switch m.ending {
	case quietly:
		m.drain(everything)
	case closeManagers:
		m.quiesce(everything)
		b := m.newBlock()
		b.add("ucx.close", "manager: client")
		b.add("ucx.close", "manager: server")
	case forceManager:
		m.quiesce(exceptClientsMessages)
		m.newBlock().add("ucx.close", "manager: client, mode: force")
	case forceConnection:
		m.quiesce(exceptClientsMessages)
		for _, l := range m.openLinks() {
			m.newBlock().add("ucx.close", list(pair("conn", l.ends[client]), "mode: force"))
		}
		m.waitForCutOffSends()
	case killServer:
		m.quiesce(exceptClientsMessages)
		m.newBlock().add("proc.kill", pair("name", peerProc))
		m.waitForCutOffSends()
	}
}

// waitForCutOffSends checks that each of the client's unreceived sends ends somehow, as peer error handling promises.
func (m *model) waitForCutOffSends() {
	b := m.newBlock()
	for _, q := range m.queuesTo(server) {
		for _, sent := range q.messages {
			b.add("ucx.wait", pair("request", sent.request), "error: [ok, peer_lost, canceled]")
		}
	}
}
