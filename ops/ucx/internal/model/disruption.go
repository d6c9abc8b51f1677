package model

import "slices"

// cutOff is the key of a wait for a request that a disruption has hit. The request must end, in any of these ways.
const cutOff = "error: [ok, peer_lost, canceled]"

// disrupt writes an action that ends a connection, a manager or a process, if the program's set-up can survive that.
func (m *model) disrupt(a action) {
	// A manual server answers nothing while the client waits.
	if m.manualServer || m.repeating {
		return
	}
	// Without peer error handling, UCX promises nothing once a side has left abruptly.
	if a.verb.isAbrupt() && !m.peerErrors {
		return
	}
	switch a.verb {
	case hangUp:
		m.hangUp(a)
	case hangUpEarly:
		m.hangUpEarly(a)
	case closeManager:
		m.closeManager(a.by)
	case forceConnection:
		m.forceConnection(a)
	case forceManager:
		m.forceManager(a.by)
	case killServer:
		m.killServer()
	}
}

// hangUp closes a connection in good order, starting with the acting side's end.
func (m *model) hangUp(a action) {
	l := m.links[a.link]
	if l == nil {
		return
	}
	m.quiesce()
	m.closeEnd(l, a.by)
	m.closeEnd(l, a.by.other())
	m.links[a.link] = nil
}

// hangUpEarly closes a connection by flush while the acting side's puts and gets are under way, and
// before the other side has seen its receives end. All of these must still end well.
func (m *model) hangUpEarly(a action) {
	l := m.links[a.link]
	if l == nil {
		return
	}
	m.matchAll()
	underWay := m.takeInFlight(func(t transfer) bool { return t.link == l && t.by == a.by })
	m.settle()

	// A flush does not wait for a rendezvous, so the sends must end first.
	for i, t := range underWay {
		if t.isMessage {
			m.waitOn(a.by, underWay[i:i+1])
			underWay[i].requests[a.by] = ""
		}
	}
	m.closeEnd(l, a.by)
	m.inFlight = underWay
	m.settle()
	m.closeEnd(l, a.by.other())
	m.links[a.link] = nil
}

// closeManager closes a manager in good order, and then the other side's ends of its connections.
func (m *model) closeManager(by side) {
	if m.managers[by] == "" {
		return
	}
	m.quiesce()
	m.newBlock().add("ucx.close", pair("manager", m.managers[by]))
	for _, l := range m.openLinks() {
		m.closeEnd(l, by.other())
	}
	m.forget(by)
}

// forceConnection closes both ends of a connection by force, whatever is under way. The acting side starts.
func (m *model) forceConnection(a action) {
	l := m.links[a.link]
	if l == nil {
		return
	}
	m.connection(a.link, a.by)
	hit := m.takeTraffic(l)
	m.forceEnd(l, a.by)
	m.awaitCutOff(a.by, hit)
	// Only a listener's connection tells a side that the other has closed.
	m.survive(a.by.other(), []*link{l}, hit, m.listener)
	m.links[a.link] = nil
}

// forceManager closes a manager by force, whatever is under way.
func (m *model) forceManager(by side) {
	if m.managers[by] == "" {
		return
	}
	hit := m.takeAllTraffic(by)
	m.postingBlock(by).add("ucx.close", list(pair("manager", m.managers[by]), "mode: force"))
	m.survive(by.other(), m.openLinks(), hit, true)
	m.forget(by)
}

// killServer kills the server's process, frozen or not, whatever is under way.
func (m *model) killServer() {
	if m.oneProcess || m.managers[server] == "" {
		return
	}
	hit := m.takeAllTraffic(server)
	m.newBlock().add("proc.kill", pair("name", peerProc))
	m.frozen = false
	m.survive(client, m.openLinks(), hit, true)
	m.forget(server)
}

// survive has a side give up connections whose other ends have gone. If UCX tells it so, its
// requests must end by themselves. Otherwise they must end once it has closed its ends by force.
func (m *model) survive(s side, links []*link, hit []transfer, isTold bool) {
	waitsFirst := isTold && !m.learnsLate
	if waitsFirst {
		m.awaitCutOff(s, hit)
	}
	for _, l := range links {
		m.forceEnd(l, s)
	}
	if !waitsFirst {
		m.awaitCutOff(s, hit)
	}
}

// awaitCutOff checks that a side's sends, puts and gets end somehow, as peer error handling promises.
// A receive has no such promise, since the rest of its message may never come, so it is only canceled.
func (m *model) awaitCutOff(s side, hit []transfer) {
	for _, t := range hit {
		switch {
		case t.requests[s] == "":
		case t.by == s:
			m.postingBlock(s).add("ucx.wait", pair("request", t.requests[s]), cutOff)
		default:
			m.postingBlock(s).add("ucx.cancel", pair("request", t.requests[s]))
		}
	}
}

// takeTraffic takes a connection's transfers out of the model, with its messages that no receive has matched.
func (m *model) takeTraffic(l *link) []transfer {
	hit := m.takeInFlight(func(t transfer) bool { return t.link == l })
	for _, to := range []side{client, server} {
		m.cancelAll(&l.tagged[to])
		for _, q := range []*queue{&l.tagged[to], &m.active[to]} {
			isHit := func(sent *message) bool { return m.links[sent.link] == l }
			for _, sent := range q.messages {
				if isHit(sent) {
					hit = append(hit, m.transferOf(sent))
				}
			}
			q.messages = slices.DeleteFunc(q.messages, isHit)
		}
	}
	return hit
}

// takeAllTraffic takes the traffic of all connections out of the model, before one side's manager ends.
func (m *model) takeAllTraffic(leaving side) []transfer {
	m.cancelAll(&m.active[leaving])
	var hit []transfer
	for _, l := range m.openLinks() {
		hit = append(hit, m.takeTraffic(l)...)
	}
	return hit
}

// closeEnd closes one side's end of a connection by flush, if that side has its end.
func (m *model) closeEnd(l *link, of side) {
	if l.ends[of] != "" {
		m.waitingBlock().add("ucx.close", pair("conn", l.ends[of]))
		l.ends[of] = ""
	}
}

// forceEnd closes one side's end of a connection by force, if that side has its end.
func (m *model) forceEnd(l *link, of side) {
	if l.ends[of] != "" {
		m.postingBlock(of).add("ucx.close", list(pair("conn", l.ends[of]), "mode: force"))
	}
}

// forget drops a manager that has ended, and its connections. The next action that needs them makes them anew.
func (m *model) forget(s side) {
	m.managers[s] = ""
	m.links = [2]*link{}
}
