package model

import (
	"fmt"
	"slices"
)

// queue is the messages to one side, on one connection or by one sort of call, and the receives for
// them. Each takes the oldest of the other that matches, so timing has no say in what meets what.
type queue struct {
	messages []*message
	receives []*receiving
}

// message is one that has been sent. Its action's tag is an active message's id.
type message struct {
	action
	// data is the fill of its bytes, or its number.
	data, request string
}

// receiving is a receive. Its steps are written once it is known which message it gets, if any.
type receiving struct {
	action
	// source is the arguments that say where it looks.
	source string
	place  *block
}

func (a action) matches(sent *message) bool { return (a.tag^sent.tag)&^a.ignored == 0 }

func (a action) isActive() bool { return a.verb == sendActive || a.verb == receiveActive }

func (sent *message) length() int {
	if sent.size == byValue {
		return 8
	}
	return sent.size
}

// answer gives the plainest receive that takes the message, if it is the oldest.
func (sent *message) answer() action {
	a := action{verb: receive, by: sent.by.other(), link: sent.link, tag: sent.tag, local: sent.remote}
	if sent.isActive() {
		a.verb = receiveActive
	}
	return a
}

func (m *model) queue(v verb, link int, to side) *queue {
	if (action{verb: v}).isActive() {
		return &m.active[to]
	}
	m.end(link, client)
	return &m.links[link].tagged[to]
}

// pattern gives the arguments by which a receive or a probe matches.
func (m *model) pattern(a action) string {
	return fmt.Sprintf("conn: %s, tag: %d%s", m.end(a.link, a.by), a.tag, when(a.ignored != 0, fmt.Sprintf(", mask: %#x", ^a.ignored)))
}

// newID gives an active message an id of its own, since UCX promises no order among them.
func (m *model) newID() uint32 {
	m.ids++
	return uint32(m.ids)
}

func (m *model) send(a action) {
	conn, q := m.end(a.link, a.by), m.queue(a.verb, a.link, a.by.other())
	op, label := "ucx.send", "tag"
	if a.isActive() {
		op, label, a.cuts, a.ordered = "ucx.am_send", "id", 0, false
		if len(q.receives) > 0 {
			a.tag = q.receives[0].tag
		} else {
			a.tag = m.newID()
		}
	}
	sent, b := &message{action: a, data: m.data(), request: m.name("sending")}, m.posting(a.by)
	var payload string
	if a.size == byValue {
		sent.data = fmt.Sprint(1000 + m.seeds)
		payload = "value: " + sent.data
	} else {
		payload = m.vector(b, m.alloc(b, a.by, "sent", a.size, a.local, sent.data), a.cuts)
	}
	b.add(op, fmt.Sprintf("conn: %s, %s: %d, %s%s", conn, label, a.tag, payload, when(a.ordered, ", sync: true")),
		when(m.waitsFor(a.by) || m.ending > closeManagers, "as: "+sent.request))

	if i := slices.IndexFunc(q.receives, func(r *receiving) bool { return r.matches(sent) }); i >= 0 {
		m.deliver(sent, q.receives[i], true)
		q.receives = slices.Delete(q.receives, i, i+1)
	} else {
		q.messages = append(q.messages, sent)
	}
}

// waitsFor reports whether a step waits for each send of one side. If not, the end of the case does.
func (m *model) waitsFor(by side) bool { return m.waited || m.manual && by == server }

func (m *model) receive(a action) {
	r, q := &receiving{action: a}, m.queue(a.verb, a.link, a.by)
	if a.isActive() {
		if r.ignored, r.cuts, r.slack = 0, 0, max(a.slack, 0); len(q.messages) > 0 {
			r.tag = q.messages[0].tag
		} else {
			r.tag = m.newID()
		}
		r.source = fmt.Sprintf("manager: %s, id: %d", managers[a.by], r.tag)
	} else {
		r.source = m.pattern(a)
	}
	i := slices.IndexFunc(q.messages, r.matches)
	posted := i < 0 || a.posted || !m.mayWait(a.by)
	if posted {
		r.place = m.posting(a.by)
	} else {
		r.place = m.waiting()
	}
	if i < 0 {
		q.receives = append(q.receives, r)
		return
	}
	m.deliver(q.messages[i], r, posted)
	q.messages = slices.Delete(q.messages, i, i+1)
}

func (r *receiving) op() string {
	if r.isActive() {
		return "ucx.am_recv"
	}
	return "ucx.recv"
}

// deliver writes a receive, now that its message is known, with all that must hold of it.
func (m *model) deliver(sent *message, r *receiving, posted bool) {
	t, arguments := transfer{served: true}, r.source
	outcome := fmt.Sprintf("expect: {length: %d%s", sent.length(), when(r.ignored != 0, fmt.Sprintf(", tag: %d", sent.tag)))
	if sent.size == byValue {
		outcome += ", value: " + sent.data + "}"
	} else {
		room := max(sent.size+r.slack, 0)
		got := m.alloc(r.place, r.by, "got", room, r.local, when(room > sent.size, untouched))
		arguments += ", " + m.vector(r.place, got, r.cuts)
		if outcome += "}"; room < sent.size {
			outcome = "error: truncated"
		} else if room > 0 {
			t.check = func() { m.compare(m.waiting(), got, sent.size, sent.data) }
		}
	}
	if m.waitsFor(sent.by) {
		t.requests[sent.by] = sent.request
	}
	if posted {
		t.requests[r.by], t.outcomes[r.by] = m.name("receiving"), outcome
		r.place.add(r.op(), arguments+", wait: false", "as: "+t.requests[r.by])
	} else if r.place.add(r.op(), arguments, outcome); t.check != nil {
		t.check()
		t.check = nil
	}
	m.flying = append(m.flying, t)
}

// cancel ends the oldest receives of a queue, which no message has matched.
func (m *model) cancel(q *queue, count int) {
	for ; count > 0 && len(q.receives) > 0; count-- {
		r, request := q.receives[0], m.name("unmatched")
		q.receives = q.receives[1:]
		r.place.add(r.op(), r.source+", wait: false", "as: "+request)
		b := m.posting(r.by)
		b.add("ucx.test", "request: "+request, "expect: {done: false}")
		b.add("ucx.cancel", "request: "+request)
		b.add("ucx.wait", "request: "+request, "error: canceled")
	}
}

func (m *model) probe(a action) {
	pattern, q := m.pattern(a), m.queue(a.verb, a.link, a.by)
	if i := slices.IndexFunc(q.messages, a.matches); i < 0 {
		m.posting(a.by).add("ucx.probe", pattern, "expect: {found: false}")
	} else if m.mayWait(a.by) {
		m.waiting().add("ucx.probe", pattern+", wait: true", fmt.Sprintf("expect: {length: %d, tag: %d}", q.messages[i].length(), q.messages[i].tag))
	}
}
