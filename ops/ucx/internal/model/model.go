package model

import (
	"fmt"
	"slices"
)

// model follows a program's actions, and writes the steps that carry them out and check them.
type model struct {
	trafficProgram
	script
	// managers holds the name of each side's manager, or "" while it has none.
	managers [2]string
	// links holds each connection by its number, or nil while it is not open.
	links [2]*link
	// active holds the active messages to each side.
	active [2]queue
	// inFlight lists the transfers that can end, and that no step has waited for.
	inFlight []transfer
	// fills and activeIDs count the fills and the ids of active messages that have been handed out.
	fills, activeIDs int
	// repeating says that the steps are those of a `repeat`, so that no connection may open or close.
	repeating bool
	// frozen says that the server's process is stopped.
	frozen bool
	// beforeFreeze is the block in front of the step that last stopped it.
	beforeFreeze *block
	// usesGPU says that some buffer is not in the host's memory.
	usesGPU bool
}

// The indents of a step at the top level, and inside a `repeat`.
const (
	topIndent    = "  "
	repeatIndent = "        "
)

func (p trafficProgram) Text() string {
	// A disruption needs to know which sends are under way.
	if slices.ContainsFunc(p.actions, func(a action) bool { return a.verb.cutsIn() }) {
		p.waitsForSends = true
	}
	m := &model{trafficProgram: p, script: script{nameCounts: map[string]int{}}}
	m.openManagers()

	var steps string
	if p.load > 0 && len(p.actions) > 0 {
		steps = m.repeatActions()
	} else {
		m.doActions()
	}
	m.drain()
	steps += m.takeText(topIndent)
	return when(m.usesGPU, "requires: [ucx-cuda]\n") + "steps:\n" + steps
}

// repeatActions gives the text of the steps so far, followed by a `repeat` of the actions.
func (m *model) repeatActions() string {
	// Every connection must be open before the first round.
	for _, a := range m.actions {
		m.connection(a.link, client)
		m.connection(a.link, server)
	}
	setUp := m.takeText(topIndent)

	// A round must leave nothing under way, since the next round reuses its names.
	m.repeating = true
	m.doActions()
	m.drain()
	round := m.takeText(repeatIndent)
	if round == "" {
		return setUp
	}
	return setUp + fmt.Sprintf("  - repeat:\n      times: %d\n      steps:\n%s", m.load/len(m.actions), round)
}

func (m *model) doActions() {
	for _, a := range m.actions {
		m.do(a)
	}
}

func (m *model) do(a action) {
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
		m.cancelOldest(m.queueTo(a.by, a))
	case flush:
		m.flush(a)
	case inspect:
		m.inspect(a)
	case freeze:
		m.freeze()
	case hangUp, hangUpEarly, closeManager, forceConnection, forceManager, killServer:
		m.disrupt(a)
	case bench:
		m.bench(a)
	}
}

// procKey gives the key that puts a step into the process of one side, or "" for main.
func (m *model) procKey(s side) string {
	return when(s == server && !m.oneProcess, pair("proc", peerProc))
}

// mayWait reports whether a step of one side can wait for the other side. A manual server would not answer.
func (m *model) mayWait(by side) bool { return by == server || !m.manualServer }

// postingBlock gives the block for a step that needs only the process of one side.
func (m *model) postingBlock(by side) *block {
	if by == server {
		return m.waitingBlock()
	}
	return m.newBlock()
}

// waitingBlock gives the block for a step that may need both processes. It thaws a frozen server first.
func (m *model) waitingBlock() *block {
	b := m.newBlock()
	if m.frozen {
		m.frozen = false
		b.steps = append(b.steps, "- sleep: 5ms\n")
		b.add("proc.kill", list(pair("name", peerProc), "signal: cont"))
	}
	return b
}

func (m *model) freeze() {
	if m.frozen || m.oneProcess || m.managers[server] == "" {
		return
	}
	m.beforeFreeze = m.newBlock()
	m.newBlock().add("proc.kill", list(pair("name", peerProc), "signal: stop"))
	m.frozen = true
}

func (m *model) flush(a action) {
	conn := m.connection(a.link, a.by)
	if m.mayWait(a.by) {
		m.waitingBlock().add("ucx.flush", pair("conn", conn))
	}
}

func (m *model) inspect(a action) {
	conn := m.connection(a.link, a.by)
	b := m.postingBlock(a.by)
	b.add("ucx.progress", pair("manager", m.manager(a.by)))
	b.add("ucx.info", pair("conn", conn), expecting("failed: false"))
}

func (m *model) bench(a action) {
	if m.manualServer || m.repeating {
		return
	}
	from := m.connection(a.link, a.by)
	to := m.connection(a.link, a.by.other())
	m.quiesce()
	size := sizeText(min(max(a.size, 1), 64<<10))
	arguments := list(pair("from", from), pair("to", to), "test: bandwidth", pair("size", size), "iterations: 10")
	m.waitingBlock().add("ucx.bench", arguments)
}
