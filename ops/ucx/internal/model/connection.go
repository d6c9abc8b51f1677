package model

// greetingTag is the tag of the message by which the server learns of a connection. No action has this tag.
const greetingTag = 99

// link is a connection between the two managers.
type link struct {
	// ends holds the connection's name on each side. The server's is "" until the server has accepted it.
	ends [2]string
	// tagged holds the tagged messages to each side.
	tagged [2]queue
}

// openManagers writes the steps that open both managers, and the first connection.
func (m *model) openManagers() {
	route := list(when(m.listener, "bootstrap: listener"), when(m.peerErrors, "error_mode: peer"))
	common := list(route, when(m.noCallback, "error_callback: false"))
	b := m.newBlock()
	if m.startsWithRequire {
		b.add("ucx.require", route)
	}
	b.add("ucx.open", list(common, when(m.manualServer, "progress: manual")), m.procKey(server), "as: server")
	b.add("ucx.open", common, "as: client")
	m.connection(0, client)
}

// connection gives the name of one side's end of a connection. It first connects and accepts, as far as needed.
func (m *model) connection(number int, of side) string {
	if m.links[number] == nil {
		m.links[number] = m.connect()
	}
	l := m.links[number]
	// A manual server accepts at once, since it must flush its end before the client can wait for anything.
	needsServerEnd := of == server || m.manualServer
	if needsServerEnd && l.ends[server] == "" {
		m.accept(l)
	}
	return l.ends[of]
}

func (m *model) connect() *link {
	const stem = "out"
	name := m.newName(stem)
	// Without `fresh`, a later ucx.connect would give the first connection again.
	isLater := name != stem
	m.waitingBlock().add("ucx.connect", list("from: client, to: server", when(isLater, "fresh: true")), "as: "+name)
	return &link{ends: [2]string{client: name}}
}

func (m *model) accept(l *link) {
	l.ends[server] = m.newName("back")
	b := m.waitingBlock()
	b.add("ucx.send", list(pair("conn", l.ends[client]), pair("tag", greetingTag), "value: 1"))
	b.add("ucx.accept", list("manager: server", pair("tag", greetingTag)), "as: "+l.ends[server])
	m.flushManualServer()
}

// openLinks lists the connections that are open.
func (m *model) openLinks() []*link {
	var open []*link
	for _, l := range m.links {
		if l != nil {
			open = append(open, l)
		}
	}
	return open
}

// flushManualServer has a manual server send all that it owes the client, whose steps it does not answer.
func (m *model) flushManualServer() {
	if !m.manualServer {
		return
	}
	for _, l := range m.openLinks() {
		m.waitingBlock().add("ucx.flush", pair("conn", l.ends[server]))
	}
}

// hangUp closes a connection in good order, starting with the acting side's end.
func (m *model) hangUp(a action) {
	l := m.links[a.link]
	if l == nil || m.manualServer || m.repeating {
		return
	}
	m.quiesce(everything)
	for _, s := range []side{a.by, a.by.other()} {
		if l.ends[s] != "" {
			m.waitingBlock().add("ucx.close", pair("conn", l.ends[s]))
		}
	}
	m.links[a.link] = nil
}
