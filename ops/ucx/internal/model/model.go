package model

import (
	"fmt"
	"slices"
)

// greetingTag is that of the message by which the server learns of a connection. No action has it.
const greetingTag = 99

// model follows a program's actions, and writes the steps that carry them out and check them.
type model struct {
	program
	script
	links [2]*link
	// active holds the active messages to each side.
	active [2]queue
	// flying lists the transfers that can end, and that no step has waited for.
	flying []transfer
	seeds  int
	ids    int
	// repeating says that the steps are those of a round, so that connections must be there already.
	repeating, frozen, gpu bool
}

// link is a connection.
type link struct {
	// ends holds its name on each side, or "" while the server has not learnt of it.
	ends [2]string
	// tagged holds the messages to each side.
	tagged [2]queue
}

// transfer is something under way.
type transfer struct {
	// requests holds each side's, or "" where there is none to wait for, and outcomes the keys of those waits.
	requests, outcomes [2]string
	// served says that the server has a part in it.
	served bool
	// check, if set, writes the steps that look at what has arrived.
	check func()
}

var managers = [2]string{"client", "server"}

func (p program) Text() string {
	m := &model{program: p, script: script{named: map[string]int{}}}
	// A manual server answers nothing while the client waits, and only peer error handling survives force.
	if p.manual || !p.peerErrors && p.ending > closeManagers || p.oneProcess && p.ending == killServer {
		m.ending = quietly
	}
	m.open()
	var text string
	if p.load > 0 && len(p.actions) > 0 {
		for _, a := range p.actions {
			m.end(a.link, server)
		}
		text, m.repeating = m.take("  "), true
	}
	for _, a := range p.actions {
		m.act(a)
	}
	if m.repeating {
		m.drain(true)
		if round := m.take("        "); round != "" {
			text += fmt.Sprintf("  - repeat:\n      times: %d\n      steps:\n%s", p.load/len(p.actions), round)
		}
	}
	m.finish()
	return when(m.gpu, "requires: [ucx-cuda]\n") + "steps:\n" + text + m.take("  ")
}

func (m *model) proc(s side) string { return when(s == server && !m.oneProcess, "proc: "+peerProc) }

// posting gives the block for a step of one side that waits for nothing.
func (m *model) posting(by side) *block {
	if by == server {
		return m.waiting()
	}
	return m.next()
}

// waiting gives the block for a step that may need both processes.
func (m *model) waiting() *block {
	b := m.next()
	if m.frozen {
		m.frozen = false
		b.steps = append(b.steps, "- sleep: 5ms\n")
		b.add("proc.kill", "name: "+peerProc+", signal: cont")
	}
	return b
}

func (m *model) open() {
	agreed := when(m.listener, ", bootstrap: listener") + when(m.peerErrors, ", error_mode: peer")
	both, b := agreed+when(m.noCallback, ", error_callback: false"), m.next()
	listed := func(arguments string) string { return arguments[min(len(arguments), len(", ")):] }
	if m.required {
		b.add("ucx.require", listed(agreed))
	}
	b.add("ucx.open", listed(both+when(m.manual, ", progress: manual")), m.proc(server), "as: server")
	b.add("ucx.open", listed(both), "as: client")
	m.end(0, client)
}

// end gives one side's end of a connection, and makes what is missing of that.
func (m *model) end(number int, of side) string {
	l := m.links[number]
	if l == nil {
		l = &link{ends: [2]string{client: m.name("out")}}
		m.links[number] = l
		m.waiting().add("ucx.connect", "from: client, to: server"+when(l.ends[client] != "out", ", fresh: true"), "as: "+l.ends[client])
	}
	if l.ends[server] == "" && (of == server || m.manual) {
		l.ends[server] = m.name("back")
		b := m.waiting()
		b.add("ucx.send", fmt.Sprintf("conn: %s, tag: %d, value: 1", l.ends[client], greetingTag))
		b.add("ucx.accept", fmt.Sprintf("manager: server, tag: %d", greetingTag), "as: "+l.ends[server])
		m.serve()
	}
	return l.ends[of]
}

// serve has a manual server pass on all that it owes the client, whose steps it does not answer.
func (m *model) serve() {
	for _, l := range m.links {
		if m.manual && l != nil {
			m.waiting().add("ucx.flush", "conn: "+l.ends[server])
		}
	}
}

// mayWait reports whether a step of one side can wait for the other.
func (m *model) mayWait(by side) bool { return by == server || !m.manual }

func (m *model) act(a action) {
	switch a.verb {
	case send, sendActive:
		m.send(a)
	case receive, receiveActive:
		m.receive(a)
	case put, get:
		m.access(a)
	case settle:
		m.settle()
	case probe:
		m.probe(a)
	case cancel:
		m.cancel(m.queue(a.verb, a.link, a.by), 1)
	case flush:
		if conn := m.end(a.link, a.by); m.mayWait(a.by) {
			m.waiting().add("ucx.flush", "conn: "+conn)
		}
	case inspect:
		conn := m.end(a.link, a.by)
		m.posting(a.by).add("ucx.progress", "manager: "+managers[a.by])
		m.posting(a.by).add("ucx.info", "conn: "+conn, "expect: {failed: false}")
	case freeze:
		if !m.frozen && !m.oneProcess {
			m.next().add("proc.kill", "name: "+peerProc+", signal: stop")
			m.frozen = true
		}
	case hangUp:
		m.hangUp(a)
	case bench:
		m.bench(a)
	}
}

// settle waits for what is flying. The server comes first, since a manual one works only then.
func (m *model) settle() {
	flying := m.flying
	m.flying = nil
	for _, s := range []side{server, client} {
		for _, t := range flying {
			if t.requests[s] != "" {
				m.waiting().add("ucx.wait", "request: "+t.requests[s], t.outcomes[s])
			}
		}
		if s == server && slices.ContainsFunc(flying, func(t transfer) bool { return t.served }) {
			m.serve()
		}
	}
	for _, t := range flying {
		if t.check != nil {
			t.check()
		}
	}
}

// queues lists those of the messages to one side.
func (m *model) queues(to side) []*queue {
	all := []*queue{&m.active[to]}
	for _, l := range m.links {
		if l != nil {
			all = append(all, &l.tagged[to])
		}
	}
	return all
}

// drain ends all that is under way. Without wholly, it leaves the client's messages that no receive has matched.
func (m *model) drain(wholly bool) {
	for _, to := range []side{server, client} {
		for _, q := range m.queues(to) {
			m.cancel(q, len(q.receives))
			for len(q.messages) > 0 && (wholly || to == client) {
				m.receive(q.messages[0].answer())
			}
		}
	}
	m.settle()
	m.waiting()
}

// quiet drains, and sees that no side owes the other anything, as a program must before it closes.
func (m *model) quiet(wholly bool) {
	m.drain(wholly)
	for _, l := range m.links {
		for s := 0; l != nil && s < len(l.ends); s++ {
			if l.ends[s] != "" && (wholly || side(s) == server) {
				m.waiting().add("ucx.wait", "conn: "+l.ends[s])
			}
		}
	}
}

func (m *model) hangUp(a action) {
	l := m.links[a.link]
	if l == nil || m.manual || m.repeating {
		return
	}
	m.quiet(true)
	for _, s := range []side{a.by, a.by.other()} {
		if l.ends[s] != "" {
			m.waiting().add("ucx.close", "conn: "+l.ends[s])
		}
	}
	m.links[a.link] = nil
}

func (m *model) bench(a action) {
	if m.manual || m.repeating {
		return
	}
	from, to := m.end(a.link, a.by), m.end(a.link, a.by.other())
	m.quiet(true)
	m.waiting().add("ucx.bench", fmt.Sprintf("from: %s, to: %s, test: bandwidth, size: %s, iterations: 10", from, to, bytes(min(max(a.size, 1), 64<<10))))
}

func (m *model) finish() {
	switch m.ending {
	case quietly:
		m.drain(true)
		return
	case closeManagers:
		m.quiet(true)
		m.next().add("ucx.close", "manager: client")
		m.next().add("ucx.close", "manager: server")
		return
	}
	m.quiet(false)
	b := m.next()
	switch m.ending {
	case killServer:
		b.add("proc.kill", "name: "+peerProc)
	case forceManager:
		b.add("ucx.close", "manager: client, mode: force")
		return
	default:
		for _, l := range m.links {
			if l != nil {
				b.add("ucx.close", "conn: "+l.ends[client]+", mode: force")
			}
		}
	}
	// With peer error handling, each send ends somehow.
	for _, q := range m.queues(server) {
		for _, sent := range q.messages {
			b.add("ucx.wait", "request: "+sent.request, "error: [ok, peer_lost, canceled]")
		}
	}
}
