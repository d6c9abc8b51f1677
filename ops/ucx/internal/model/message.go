package model

import (
	"fmt"
	"slices"
	"strconv"
)

// send writes a send, and delivers the message if a receive is waiting for it.
func (m *model) send(a action) {
	conn := m.connection(a.link, a.by)
	q := m.queueTo(a.by.other(), a)
	if a.isActive() {
		// An active message has one buffer, and cannot be synchronous.
		a.cuts = 0
		a.ordered = false
		if len(q.receives) > 0 {
			a.tag = q.receives[0].tag
		} else {
			a.tag = m.newActiveID()
		}
	}
	sent := m.writeSend(a, conn)

	i := slices.IndexFunc(q.receives, func(r *pendingReceive) bool { return r.matches(sent) })
	if i < 0 {
		q.messages = append(q.messages, sent)
		return
	}
	m.deliver(sent, q.receives[i])
	q.receives = slices.Delete(q.receives, i, i+1)
}

// newActiveID gives an active message an id of its own, since UCX promises no order among active messages.
func (m *model) newActiveID() uint32 {
	m.activeIDs++
	return uint32(m.activeIDs)
}

// writeSend writes the steps that make a message's data and send it.
func (m *model) writeSend(a action, conn string) *message {
	sent := &message{action: a, data: m.newFill(), request: m.newName("sending")}
	b := m.postingBlock(a.by)

	var payload string
	if a.size == byValue {
		sent.data = strconv.Itoa(1000 + m.fills) // No other message has this number.
		payload = pair("value", sent.data)
	} else {
		source := m.alloc(b, allocation{stem: "sent", by: a.by, size: a.size, memory: a.local, fill: sent.data})
		payload = m.bufferArgument(b, source, a.cuts)
	}

	op, tagKey := "ucx.send", "tag"
	if a.isActive() {
		op, tagKey = "ucx.am_send", "id"
	}
	arguments := list(pair("conn", conn), pair(tagKey, a.tag), payload, when(a.ordered, "sync: true"))
	b.add(op, arguments, when(m.waitsForSendsOf(a.by), "as: "+sent.request))
	return sent
}

// waitsForSendsOf reports whether a step waits for each send of one side. If not, the end of the case does.
func (m *model) waitsForSendsOf(by side) bool {
	// A manual server's send goes on only in the server's own steps.
	return m.waitsForSends || m.manualServer && by == server
}

// receive keeps a place for a receive, and delivers a message to it if one is waiting.
func (m *model) receive(a action) {
	q := m.queueTo(a.by, a)
	r := &pendingReceive{action: a}
	if a.isActive() {
		m.aimAtActiveMessage(r, q)
	} else {
		r.source = m.tagPattern(a)
	}

	// A receive may wait within its step only for a message that has been sent, and that can arrive.
	i := slices.IndexFunc(q.messages, r.matches)
	if i < 0 || !m.mayWait(a.by) {
		r.posted = true
	}
	if r.posted {
		r.place = m.postingBlock(a.by)
	} else {
		r.place = m.waitingBlock()
	}

	if i < 0 {
		q.receives = append(q.receives, r)
		return
	}
	m.deliver(q.messages[i], r)
	q.messages = slices.Delete(q.messages, i, i+1)
}

// aimAtActiveMessage gives a receive the id of the oldest active message in its queue, or of the next to be sent.
func (m *model) aimAtActiveMessage(r *pendingReceive, q *queue) {
	// Such a receive has no mask and one buffer, which the message must fit.
	r.ignored = 0
	r.cuts = 0
	r.slack = max(r.slack, 0)
	if len(q.messages) > 0 {
		r.tag = q.messages[0].tag
	} else {
		r.tag = m.newActiveID()
	}
	r.source = list(pair("manager", m.manager(r.by)), pair("id", r.tag))
}

// tagPattern gives the arguments by which a receive or a probe matches tagged messages.
func (m *model) tagPattern(a action) string {
	conn := m.connection(a.link, a.by)
	mask := when(a.ignored != 0, fmt.Sprintf("mask: %#x", ^a.ignored))
	return list(pair("conn", conn), pair("tag", a.tag), mask)
}

// transferOf gives the sender's part in the transfer of a message.
func (m *model) transferOf(sent *message) transfer {
	t := transfer{link: m.links[sent.link], by: sent.by, isMessage: true}
	if m.waitsForSendsOf(sent.by) {
		t.requests[sent.by] = sent.request
	}
	return t
}

// deliver writes a receive, now that its message is known, with all that must hold of it.
func (m *model) deliver(sent *message, r *pendingReceive) {
	t := m.transferOf(sent)
	arguments, outcome, check := m.prepareReceive(sent, r)
	if r.posted {
		request := m.newName("receiving")
		r.place.add(r.op(), list(arguments, "wait: false"), "as: "+request)
		t.requests[r.by] = request
		t.outcomes[r.by] = outcome
		t.check = check
	} else {
		r.place.add(r.op(), arguments, outcome)
		if check != nil {
			check()
		}
	}
	m.inFlight = append(m.inFlight, t)
}

// prepareReceive allocates the buffer of a receive, if it needs one. It gives the receive's arguments,
// the key that says how the receive must end, and a function that writes the check of its data, or nil.
func (m *model) prepareReceive(sent *message, r *pendingReceive) (arguments, outcome string, check func()) {
	// A receive with a mask must also tell which tag it has matched.
	fields := list(pair("length", sent.length()), when(r.ignored != 0, pair("tag", sent.tag)))
	if sent.size == byValue {
		return r.source, expecting(fields, pair("value", sent.data)), nil
	}

	room := max(sent.size+r.slack, 0)
	fill := when(room > sent.size, untouched)
	got := m.alloc(r.place, allocation{stem: "got", by: r.by, size: room, memory: r.local, fill: fill})
	arguments = list(r.source, m.bufferArgument(r.place, got, r.cuts))
	if room < sent.size {
		return arguments, "error: truncated", nil
	}
	if room > 0 {
		check = func() { m.compare(m.waitingBlock(), got, sent.size, sent.data) }
	}
	return arguments, expecting(fields), check
}

// cancelAll cancels the unmatched receives of a queue.
func (m *model) cancelAll(q *queue) {
	for len(q.receives) > 0 {
		m.cancelOldest(q)
	}
}

// cancelOldest cancels the oldest unmatched receive of a queue, if it has any.
func (m *model) cancelOldest(q *queue) {
	if len(q.receives) == 0 {
		return
	}
	r := q.receives[0]
	q.receives = q.receives[1:]
	name := m.newName("unmatched")
	r.place.add(r.op(), list(r.source, "wait: false"), "as: "+name)

	request := pair("request", name)
	b := m.postingBlock(r.by)
	b.add("ucx.test", request, expecting("done: false"))
	b.add("ucx.cancel", request)
	b.add("ucx.wait", request, "error: canceled")
}

// probe writes a probe, which must find the oldest message that matches, or nothing if none has been sent.
func (m *model) probe(a action) {
	pattern := m.tagPattern(a)
	q := m.queueTo(a.by, a)
	i := slices.IndexFunc(q.messages, a.matches)
	if i < 0 {
		m.postingBlock(a.by).add("ucx.probe", pattern, expecting("found: false"))
		return
	}
	// The message may not have arrived yet, so only a probe that waits has a certain result.
	if m.mayWait(a.by) {
		found := q.messages[i]
		outcome := expecting(pair("length", found.length()), pair("tag", found.tag))
		m.waitingBlock().add("ucx.probe", list(pattern, "wait: true"), outcome)
	}
}
