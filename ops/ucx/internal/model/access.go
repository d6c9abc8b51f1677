package model

import "fmt"

// remoteAccess is a put or a get whose steps are being written. Its action's size is a number of bytes.
type remoteAccess struct {
	action
	// over is the connection, and conn the name of the acting side's end.
	over *link
	conn string
	// data is the fill that must arrive.
	data string
	// region names the registration of remoteBuffer.
	region       string
	remoteBuffer buffer
}

// arguments gives the arguments of a put or a get between a local buffer and the region.
func (a *remoteAccess) arguments(local buffer) string {
	return list(pair("conn", a.conn), pair("local", local.name), pair("remote", a.region))
}

// access writes a put or a get, with a region of its own.
func (m *model) access(drawn action) {
	a := &remoteAccess{action: drawn}
	// The target of a put or a get must make progress, so a manual server is always the side that acts.
	if m.manualServer {
		a.by = server
	}
	a.conn = m.connection(a.link, a.by)
	a.over = m.link(a.link)
	a.data = m.newFill()
	a.size = a.length()

	// Pieces are of equal size, so the transfer is rounded down to a multiple of their count.
	var pieces string
	if count := a.cuts + 1; count > 1 && a.size >= count {
		a.size -= a.size % count
		pieces = fmt.Sprintf("pieces: {count: %d, size: %s}", count, sizeText(a.size/count))
	}

	m.registerRegion(a)
	b := m.postingBlock(a.by)
	if a.ordered || !a.posted {
		b = m.waitingBlock()
	}
	if a.ordered {
		m.putBeforeFence(b, a)
	}

	op := "ucx.get"
	wanted := allocation{stem: "got", by: a.by, size: a.size, memory: a.local}
	if a.verb == put {
		op = "ucx.put"
		wanted.stem = "sent"
		wanted.fill = a.data
	}
	local := m.alloc(b, wanted)
	arguments := list(a.arguments(local), pieces)
	if !a.posted {
		b.add(op, arguments)
		m.checkAccess(a, local)
		return
	}

	request := m.newName("moving")
	b.add(op, list(arguments, "wait: false"), "as: "+request)
	t := transfer{link: a.over, by: a.by, check: func() { m.checkAccess(a, local) }}
	t.requests[a.by] = request
	t.outcomes[a.by] = expecting(pair("length", a.size))
	m.inFlight = append(m.inFlight, t)
}

// registerRegion allocates and registers the buffer on the other side.
func (m *model) registerRegion(a *remoteAccess) {
	owner := a.by.other()
	room := a.size + max(a.slack, 0)
	fill := when(room > a.size, untouched)
	// An ordered get finds its data there by the put before the fence.
	if a.verb == get && !a.ordered {
		fill = a.data
	}
	// A frozen server has registered beforehand, so that the transfer can start while it is frozen.
	b := m.beforeFreeze
	if owner == client || !m.frozen {
		b = m.newBlock()
	}
	a.remoteBuffer = m.alloc(b, allocation{stem: "there", by: owner, size: room, memory: a.remote, fill: fill})
	a.region = m.newName("region")
	arguments := list(pair("manager", m.manager(owner)), pair("buffer", a.remoteBuffer.name))
	b.add("ucx.register", arguments, "as: "+a.region)
}

// putBeforeFence writes a put to the region, and a fence. A get must then see that data, and a put must replace it.
func (m *model) putBeforeFence(b *block, a *remoteAccess) {
	fill := a.data
	if a.verb == put {
		fill = m.newFill()
	}
	earlier := m.alloc(b, allocation{stem: "earlier", by: a.by, size: a.size, memory: a.local, fill: fill})
	b.add("ucx.put", list(a.arguments(earlier), "wait: false"))
	b.add("ucx.fence", pair("manager", m.manager(a.by)))
}

// checkAccess writes the steps that check the data of a put or a get which has ended.
func (m *model) checkAccess(a *remoteAccess, local buffer) {
	b := m.waitingBlock()
	if a.verb == put {
		// A put has arrived only after a flush, or a close by flush.
		if isOpen := a.over.ends[a.by] != ""; isOpen {
			b.add("ucx.flush", pair("conn", a.conn))
		}
		m.compare(b, a.remoteBuffer, a.size, a.data)
	} else {
		m.compare(b, local, a.size, a.data)
	}
	if a.released {
		b.add("ucx.deregister", pair("region", a.region))
	}
}
