package workertest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// long is a size whose send waits for its receive.
const long = 40_000

func (m *model) size() int { return oneOf(m, 0, 7, 16, 16, 16, 48, 48, long) }

func (m *model) proc() string { return oneOf(m, "main", "main", "peer") }

func as(h *handle) string { return "as: " + h.name }

// ramp gives a fill, and writes it.
func (m *model) ramp(data []byte) string {
	start := m.IntN(256)
	for i := range data {
		data[i] = byte(start + i)
	}
	return fmt.Sprintf("fill: {ramp: %d}", start)
}

func (m *model) alloc() { m.allocIn(m.proc(), m.size()) }

// allocIn starts every buffer on a GPU page.
func (m *model) allocIn(proc string, size int) *handle {
	b := m.hold(handle{kind: "buffer", proc: proc, memory: oneOf(m, "host", "pinned", "device", "device"), data: make([]byte, size)})
	m.step("mem.alloc", fmt.Sprintf("size: %d, memory: %s, align: 64k, %s", size, b.memory, m.ramp(b.data)), ops.OK, func() string {
		return fmt.Sprintf("proc: %s, %s, expect: {size: %d, memory: %s}", proc, as(b), size, b.memory)
	})
	return b
}

func (m *model) part(of *handle, offset, size int) *handle {
	return m.hold(handle{kind: "buffer", proc: of.proc, memory: of.memory, parent: of, root: of.root, offset: of.offset + offset, data: of.data[offset : offset+size]})
}

func (m *model) view() {
	if b := m.pick("buffer"); b != nil {
		offset, size := oneOf(m, 0, 1, 9), oneOf(m, 7, 16)
		m.step("mem.view", fmt.Sprintf("buffer: %s, offset: %d, size: %d", b.name, offset, size), outcome(offset+size > len(b.data), ops.Invalid, b),
			func() string { return as(m.part(b, offset, size)) })
	}
}

func (m *model) fill() {
	if b := m.pick("buffer", m.writable); b != nil {
		m.refill(b)
	}
}

func (m *model) refill(b *handle) {
	data := make([]byte, len(b.data))
	m.step("mem.fill", "buffer: "+b.name+", "+m.ramp(data), outcome(false, "", b), func() string { return moved(b.data, data) })
}

// moved copies, for a step that has no further keys.
func moved(to, from []byte) string {
	copy(to, from)
	return ""
}

func (m *model) read(b *handle) {
	first := b.data[:min(len(b.data), 48)]
	m.step("mem.read", fmt.Sprintf("buffer: %s, count: %d", b.name, len(first)), outcome(false, "", b),
		func() string {
			return "expect: {values: " + strings.ReplaceAll(fmt.Sprintf("%d", first), " ", ",") + "}"
		})
}

func (m *model) copy() {
	to := m.pick("buffer", m.writable)
	if from := m.pick("buffer", beside(to)); from != nil {
		m.step("mem.copy", "from: "+from.name+", to: "+to.name, outcome(len(from.data) != len(to.data), ops.Invalid, from, to),
			func() string { return moved(to.data, from.data) })
		m.read(to)
	}
}

func (m *model) compare() {
	if a, b := m.pick("buffer"), m.pick("buffer"); a != nil && b != nil && !a.stale() {
		m.comparePair(a, b)
	}
}

func (m *model) comparePair(a, b *handle) {
	if a.name == b.name {
		return // The check refuses a comparison that cannot fail.
	}
	m.step("compare", "actual: "+a.name+", expected: "+b.name, outcome(!bytes.Equal(a.data, b.data), ops.Mismatch, a, b), nil)
}

// allocated reports whether a buffer is what mem.alloc gave.
func allocated(h *handle) bool { return h.parent == nil }

func (m *model) free() { m.release("mem.free", "buffer", m.pick("buffer", allocated, m.releasable)) }

func (m *model) createWorkspace() {
	w, size := m.hold(handle{kind: "workspace", proc: m.proc()}), oneOf(m, 0, 256, 512)
	m.step("workspace.create", fmt.Sprint("batch: 1, size: ", size), ops.OK, func() string { return "proc: " + w.proc + ", " + as(w) })
	m.newScratch(w, w.name, size)
}

func (m *model) newScratch(w *handle, result string, size int) {
	w.scratch = m.hold(handle{name: result + ".scratch", kind: "buffer", proc: w.proc, memory: "device", parent: w, data: make([]byte, size)})
	m.refill(w.scratch)
}

func (m *model) resize() {
	w := m.pick("workspace", m.own, func(w *handle) bool { return m.releasable(w.scratch) })
	if w == nil {
		return
	}
	size, result := oneOf(m, 256, 511, 768, 2*long), m.name()
	grows := size > len(w.scratch.data)
	code := outcome(grows && m.busy(w.scratch), ops.Busy)
	m.step("workspace.resize", fmt.Sprintf("workspace: %s, size: %d", w.name, size), code,
		func() string {
			return fmt.Sprintf("as: %s, expect: {grew: %t, size: %d}", result, grows, max(size, len(w.scratch.data)))
		})
	if grows && code == ops.OK {
		w.scratch.ended = true
		m.newScratch(w, result, size)
	}
}

func (m *model) mirror() {
	w := m.pick("workspace", func(w *handle) bool { return m.writable(w.scratch) })
	outside := func(h *handle) bool { return allocated(h.root) }
	a, b := m.pick("buffer", beside(w), outside), m.pick("buffer", beside(w), outside)
	if a == nil || b == nil {
		return
	}
	room := func(h *handle) int { return (len(h.data) + 255) / 256 * 256 }
	m.step("workspace.mirror", fmt.Sprintf("workspace: %s, tensors: [%s, %s]", w.name, a.name, b.name),
		outcome(room(a)+room(b) > len(w.scratch.data), ops.NoMemory, a, b), func() string {
			first, second := m.part(w.scratch, 0, len(a.data)), m.part(w.scratch, room(a), len(b.data))
			copy(first.data, a.data)
			copy(second.data, b.data)
			return "as: [" + first.name + ", " + second.name + "]"
		})
}

func (m *model) openGDR() {
	g := m.hold(handle{kind: "gdr", proc: m.proc()})
	m.step("gdr.open", "", ops.OK, func() string { return "proc: " + g.proc + ", " + as(g) })
}

func (m *model) pin() {
	g := m.pick("gdr")
	if b := m.pick("buffer", beside(g)); b != nil {
		m.step("gdr.pin", "gdr: "+g.name+", buffer: "+b.name, outcome(b.memory != "device" || len(b.data) == 0, ops.Invalid, g, b),
			func() string { return as(m.hold(handle{kind: "pin", proc: g.proc, parent: g, uses: b})) })
	}
}

// mapPin leaves a scratch alone, since nothing says where in a page that starts.
func (m *model) mapPin() {
	p := m.pick("pin", func(p *handle) bool { return allocated(p.uses.root) })
	if p == nil {
		return
	}
	code := outcome(m.busy(p), ops.Busy, p)
	if code == ops.OK && p.uses.offset > 0 {
		code = ops.Invalid
	}
	m.step("gdr.map", "pin: "+p.name, code, func() string {
		return as(m.hold(handle{kind: "buffer", proc: p.proc, memory: "host", parent: p.parent, uses: p, root: p.uses.root, data: p.uses.data}))
	})
}

func mapping(h *handle) bool { return h.uses != nil }

func (m *model) copyMapped() {
	window := m.pick("buffer", mapping, m.writable)
	b := m.pick("buffer", beside(window), m.writable, func(h *handle) bool { return h.root != window.root })
	if b == nil {
		return
	}
	code := outcome(b.memory == "device" || len(b.data) > len(window.data), ops.Invalid, window, b)
	if m.IntN(2) == 0 {
		m.step("gdr.write", "mapping: "+window.name+", from: "+b.name, code, func() string { return moved(window.data, b.data) })
		m.read(window.root)
	} else {
		m.step("gdr.read", "mapping: "+window.name+", to: "+b.name, code, func() string { return moved(b.data, window.data) })
		m.read(b)
	}
}

func (m *model) endGDR() {
	switch m.IntN(4) {
	case 0:
		m.release("gdr.close", "gdr", m.pick("gdr", m.releasable))
	case 1:
		m.release("gdr.unmap", "mapping", m.pick("buffer", mapping, m.releasable))
	default:
		m.release("gdr.unpin", "pin", m.pick("pin", m.own))
	}
}

// message is a send, whose buffer nothing changes until it is received.
type message struct {
	from *handle
	tag  int
	// request is "" where the send's name has ended with its round.
	request string
}

// tags gives the first of the three that messages have. Those of a round match no others.
func (m *model) tags() int { return 1 + 3*min(m.rounds, 1) }

func (m *model) receivable(sent *message) bool {
	return m.rounds == 0 || sent.tag >= m.tags() && sent.tag < m.tags()+3
}

func (m *model) post(sent *message, code ops.Code) {
	m.step("ucx.send", fmt.Sprintf("conn: %s_conn, tag: %d, buffer: %s, wait: %t", sent.from.proc, sent.tag, sent.from.name, code != ops.OK), code,
		func() string { return "as: " + sent.request })
}

func (m *model) send() {
	if b := m.pick("buffer"); b != nil {
		sent := &message{from: b, tag: m.tags() + m.IntN(3), request: m.name()}
		if m.post(sent, outcome(false, "", b)); !b.stale() {
			m.inFlight = append(m.inFlight, sent)
		}
	}
}

// sendForLater ends a round with a send that outlives it.
func (m *model) sendForLater() *message {
	sent := &message{from: m.allocIn(m.proc(), m.size()), tag: 100, request: m.name()}
	m.post(sent, ops.OK)
	sent.request = ""
	return sent
}

func (m *model) receive() {
	waiting := slices.DeleteFunc(slices.Clone(m.inFlight), func(sent *message) bool { return !m.receivable(sent) })
	if len(waiting) == 0 {
		return
	}
	// It is the oldest with that tag on that connection that must arrive.
	some := oneOf(m, waiting...)
	oldest := slices.IndexFunc(m.inFlight, func(sent *message) bool { return sent.tag == some.tag && sent.from.proc == some.from.proc })
	sent := m.inFlight[oldest]
	data, proc := sent.from.data, map[string]string{"main": "peer", "peer": "main"}[sent.from.proc]
	to := m.allocIn(proc, oneOf(m, len(data), len(data), m.size()))
	code := outcome(len(data) > len(to.data), ops.Truncated)
	m.step("ucx.recv", fmt.Sprintf("conn: %s_conn, tag: %d, buffer: %s", proc, sent.tag, to.name), code, func() string {
		copy(to.data, data)
		return fmt.Sprintf("expect: {length: %d, tag: %d}", len(data), sent.tag)
	})
	if code == ops.Truncated {
		m.refill(to)
	}
	if m.inFlight = slices.Delete(m.inFlight, oldest, oldest+1); sent.request != "" {
		m.step("ucx.wait", "request: "+sent.request, ops.OK, nil)
		m.comparePair(to, sent.from)
	}
}

func (m *model) cancel() {
	request := m.name()
	m.step("ucx.recv", "conn: "+m.proc()+"_conn, tag: 99, wait: false", ops.OK, func() string { return "as: " + request })
	m.step("ucx.test", "request: "+request, ops.OK, func() string { return "expect: {done: false}" })
	m.step("ucx.cancel", "request: "+request, ops.OK, nil)
	m.step("ucx.wait", "request: "+request, ops.Canceled, nil)
}
