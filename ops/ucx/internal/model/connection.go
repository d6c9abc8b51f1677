package model

// greetingTag is the tag of the message by which a side learns of a connection. No action has this tag.
const greetingTag = 99

// link is a connection between the two managers.
type link struct {
	// ends holds the connection's name on each side. It is "" until that side has accepted, and after it has closed.
	ends [2]string
	// tagged holds the tagged messages to each side.
	tagged [2]queue
}

// openManagers writes the steps that open both managers, and the first connection.
func (m *model) openManagers() {
	if m.startsWithRequire {
		m.newBlock().add("ucx.require", m.route())
	}
	m.manager(server)
	m.manager(client)
	m.link(0)
}

// route gives the arguments on which both managers must agree.
func (m *model) route() string {
	return list(when(m.listener, "bootstrap: listener"), when(m.peerErrors, "error_mode: peer"))
}

// manager gives the name of a side's manager. It first opens the manager, if that side has none.
func (m *model) manager(of side) string {
	if m.managers[of] == "" {
		m.managers[of] = m.newName(of.String())
		isManual := of == server && m.manualServer
		arguments := list(m.route(), when(m.noCallback, "error_callback: false"), when(isManual, "progress: manual"))
		m.postingBlock(of).add("ucx.open", arguments, m.procKey(of), "as: "+m.managers[of])
	}
	return m.managers[of]
}

// dialer gives the side that makes the connection with some number.
func (m *model) dialer(number int) side {
	if m.manualServer {
		return client
	}
	return m.dialers[number]
}

// link gives the connection with some number. It first connects, if need be.
func (m *model) link(number int) *link {
	if m.links[number] == nil {
		m.links[number] = m.connect(m.dialer(number))
		// A manual server accepts at once, since it must flush its end before the client can wait for anything.
		if m.manualServer {
			m.accept(m.links[number], server)
		}
	}
	return m.links[number]
}

// connection gives the name of one side's end of a connection. It first connects and accepts, as far as needed.
func (m *model) connection(number int, of side) string {
	l := m.link(number)
	if l.ends[of] == "" {
		m.accept(l, of)
	}
	return l.ends[of]
}

func (m *model) connect(from side) *link {
	const stem = "out"
	l := &link{}
	l.ends[from] = m.newName(stem)
	// Without `fresh`, a later ucx.connect would give the first connection again.
	isLater := l.ends[from] != stem
	arguments := list(pair("from", m.manager(from)), pair("to", m.manager(from.other())), when(isLater, "fresh: true"))
	m.waitingBlock().add("ucx.connect", arguments, "as: "+l.ends[from])
	return l
}

func (m *model) accept(l *link, by side) {
	l.ends[by] = m.newName("back")
	b := m.waitingBlock()
	b.add("ucx.send", list(pair("conn", l.ends[by.other()]), pair("tag", greetingTag), "value: 1"))
	b.add("ucx.accept", list(pair("manager", m.manager(by)), pair("tag", greetingTag)), "as: "+l.ends[by])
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
