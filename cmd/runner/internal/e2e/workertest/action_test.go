package workertest

import (
	"bytes"
	"fmt"
	"strings"

	"scenariorunner/ops"
)

// This file holds the model's actions on memory, workspaces and GDRCopy. Each adds a few steps, or none.

func (m *model) anySize() int { return oneOf(m, 0, 7, 16, 16, 16, 48, 48, longMessage) }

func (m *model) anyProc() string { return oneOf(m, "main", "main", "peer") }

func as(h *handle) string { return "as: " + h.name }

// ramp writes a random ramp into data, and gives the argument that fills a buffer in the same way.
func (m *model) ramp(data []byte) string {
	start := m.IntN(256)
	for i := range data {
		data[i] = byte(start + i)
	}
	return fmt.Sprintf("fill: {ramp: %d}", start)
}

// copies gives the success of a step that only copies data, and has no further keys.
func copies(to, from []byte) success {
	return func() string {
		copy(to, from)
		return ""
	}
}

func (m *model) alloc() { m.allocIn(m.anyProc(), m.anySize()) }

// allocIn starts every buffer on a GPU page.
func (m *model) allocIn(proc string, size int) *handle {
	memory := oneOf(m, "host", "pinned", "device", "device")
	b := m.hold(handle{kind: "buffer", proc: proc, memory: memory, data: make([]byte, size)})
	args := fmt.Sprintf("size: %d, memory: %s, align: 64k, %s", size, memory, m.ramp(b.data))
	m.step("mem.alloc", args, ops.OK, func() string {
		return fmt.Sprintf("proc: %s, %s, expect: {size: %d, memory: %s}", proc, as(b), size, memory)
	})
	return b
}

// holdPart holds a buffer that lies within another.
func (m *model) holdPart(whole *handle, offset, size int) *handle {
	return m.hold(handle{
		kind:   "buffer",
		proc:   whole.proc,
		memory: whole.memory,
		parent: whole,
		root:   whole.root,
		offset: whole.offset + offset,
		data:   whole.data[offset : offset+size],
	})
}

func (m *model) view() {
	b := m.pick("buffer")
	if b == nil {
		return
	}
	offset := oneOf(m, 0, 1, 9)
	size := oneOf(m, 7, 16)
	args := fmt.Sprintf("buffer: %s, offset: %d, size: %d", b.name, offset, size)
	code := outcome(offset+size > len(b.data), ops.Invalid, b)
	m.step("mem.view", args, code, func() string { return as(m.holdPart(b, offset, size)) })
}

func (m *model) fill() {
	if b := m.pick("buffer", m.writable); b != nil {
		m.refill(b)
	}
}

func (m *model) refill(b *handle) {
	data := make([]byte, len(b.data))
	args := "buffer: " + b.name + ", " + m.ramp(data)
	m.step("mem.fill", args, okUnlessStale(b), copies(b.data, data))
}

func (m *model) read(b *handle) {
	start := b.data[:min(len(b.data), 48)]
	args := fmt.Sprintf("buffer: %s, count: %d", b.name, len(start))
	m.step("mem.read", args, okUnlessStale(b), func() string {
		values := strings.ReplaceAll(fmt.Sprintf("%d", start), " ", ",")
		return "expect: {values: " + values + "}"
	})
}

func (m *model) copy() {
	to := m.pick("buffer", m.writable)
	from := m.pick("buffer", inProcOf(to))
	if from == nil {
		return
	}
	code := outcome(len(from.data) != len(to.data), ops.Invalid, from, to)
	m.step("mem.copy", "from: "+from.name+", to: "+to.name, code, copies(to.data, from.data))
	m.read(to)
}

func (m *model) compare() {
	a := m.pick("buffer")
	b := m.pick("buffer")
	if a != nil && b != nil && !a.stale() {
		m.comparePair(a, b)
	}
}

func (m *model) comparePair(a, b *handle) {
	if a.name == b.name {
		return // The check refuses a comparison that cannot fail.
	}
	code := outcome(!bytes.Equal(a.data, b.data), ops.Mismatch, a, b)
	m.step("compare", "actual: "+a.name+", expected: "+b.name, code, nil)
}

// isAllocation reports whether a buffer is the result of mem.alloc.
func isAllocation(h *handle) bool { return h.parent == nil }

func (m *model) free() {
	m.release("mem.free", "buffer", m.pick("buffer", isAllocation, m.releasable))
}

func (m *model) createWorkspace() {
	w := m.hold(handle{kind: "workspace", proc: m.anyProc()})
	size := oneOf(m, 0, 256, 512)
	m.step("workspace.create", fmt.Sprint("batch: 1, size: ", size), ops.OK, keys("proc: "+w.proc+", "+as(w)))
	m.newScratch(w, w.name, size)
}

// newScratch gives a workspace the scratch buffer that a step's named result holds.
func (m *model) newScratch(w *handle, result string, size int) {
	w.scratch = m.hold(handle{
		name:   result + ".scratch",
		kind:   "buffer",
		proc:   w.proc,
		memory: "device",
		parent: w,
		data:   make([]byte, size),
	})
	m.refill(w.scratch)
}

func (m *model) resize() {
	w := m.pick("workspace", m.mayChange, func(w *handle) bool { return m.releasable(w.scratch) })
	if w == nil {
		return
	}
	size := oneOf(m, 256, 511, 768, 2*longMessage)
	result := m.newName()
	grows := size > len(w.scratch.data)
	code := outcome(grows && m.busy(w.scratch), ops.Busy)
	expect := fmt.Sprintf("as: %s, expect: {grew: %t, size: %d}", result, grows, max(size, len(w.scratch.data)))
	m.step("workspace.resize", fmt.Sprintf("workspace: %s, size: %d", w.name, size), code, keys(expect))
	if grows && code == ops.OK {
		w.scratch.ended = true
		m.newScratch(w, result, size)
	}
}

func (m *model) mirror() {
	w := m.pick("workspace", func(w *handle) bool { return m.writable(w.scratch) })
	outsideScratch := func(h *handle) bool { return isAllocation(h.root) }
	a := m.pick("buffer", inProcOf(w), outsideScratch)
	b := m.pick("buffer", inProcOf(w), outsideScratch)
	if a == nil || b == nil {
		return
	}
	room := func(h *handle) int { return (len(h.data) + 255) / 256 * 256 }
	args := fmt.Sprintf("workspace: %s, tensors: [%s, %s]", w.name, a.name, b.name)
	code := outcome(room(a)+room(b) > len(w.scratch.data), ops.NoMemory, a, b)
	m.step("workspace.mirror", args, code, func() string {
		first := m.holdPart(w.scratch, 0, len(a.data))
		second := m.holdPart(w.scratch, room(a), len(b.data))
		copy(first.data, a.data)
		copy(second.data, b.data)
		return "as: [" + first.name + ", " + second.name + "]"
	})
}

func (m *model) openGDR() {
	gdr := m.hold(handle{kind: "gdr", proc: m.anyProc()})
	m.step("gdr.open", "", ops.OK, keys("proc: "+gdr.proc+", "+as(gdr)))
}

func (m *model) pin() {
	gdr := m.pick("gdr")
	b := m.pick("buffer", inProcOf(gdr))
	if b == nil {
		return
	}
	code := outcome(b.memory != "device" || len(b.data) == 0, ops.Invalid, gdr, b)
	m.step("gdr.pin", "gdr: "+gdr.name+", buffer: "+b.name, code, func() string {
		return as(m.hold(handle{kind: "pin", proc: gdr.proc, parent: gdr, uses: b}))
	})
}

// mapPin leaves a scratch alone, since nothing says where in a page a scratch starts.
func (m *model) mapPin() {
	pin := m.pick("pin", func(p *handle) bool { return isAllocation(p.uses.root) })
	if pin == nil {
		return
	}
	code := outcome(m.busy(pin), ops.Busy, pin)
	if code == ops.OK && pin.uses.offset > 0 {
		code = ops.Invalid
	}
	m.step("gdr.map", "pin: "+pin.name, code, func() string {
		return as(m.hold(handle{
			kind:   "buffer",
			proc:   pin.proc,
			memory: "host",
			parent: pin.parent,
			uses:   pin,
			root:   pin.uses.root,
			data:   pin.uses.data,
		}))
	})
}

func isMapping(h *handle) bool { return h.uses != nil }

func (m *model) copyMapped() {
	window := m.pick("buffer", isMapping, m.writable)
	b := m.pick("buffer", inProcOf(window), m.writable, func(h *handle) bool { return h.root != window.root })
	if b == nil {
		return
	}
	code := outcome(b.memory == "device" || len(b.data) > len(window.data), ops.Invalid, window, b)
	if m.IntN(2) == 0 {
		m.step("gdr.write", "mapping: "+window.name+", from: "+b.name, code, copies(window.data, b.data))
		m.read(window.root)
	} else {
		m.step("gdr.read", "mapping: "+window.name+", to: "+b.name, code, copies(b.data, window.data))
		m.read(b)
	}
}

func (m *model) endGDR() {
	switch m.IntN(4) {
	case 0:
		m.release("gdr.close", "gdr", m.pick("gdr", m.releasable))
	case 1:
		m.release("gdr.unmap", "mapping", m.pick("buffer", isMapping, m.releasable))
	default:
		m.release("gdr.unpin", "pin", m.pick("pin", m.mayChange))
	}
}
