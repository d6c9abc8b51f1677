package model

import "fmt"

// access writes a put or a get, with a region of its own.
func (m *model) access(a action) {
	if m.manual {
		a.by = server // Its target must make progress.
	}
	conn, size, data := m.end(a.link, a.by), a.size, m.data()
	if size == byValue {
		size = 8
	}
	var pieces string
	if count := a.cuts + 1; count > 1 && size >= count {
		size -= size % count
		pieces = fmt.Sprintf(", pieces: {count: %d, size: %s}", count, bytes(size/count))
	}
	room := size + max(a.slack, 0)
	fill := when(room > size, untouched)
	if a.verb == get && !a.ordered {
		fill = data
	}
	b, region := m.posting(a.by.other()), m.name("region")
	there := m.alloc(b, a.by.other(), "there", room, a.remote, fill)
	b.add("ucx.register", fmt.Sprintf("manager: %s, buffer: %s", managers[a.by.other()], there.name), "as: "+region)
	move := func(local buffer) string {
		return fmt.Sprintf("conn: %s, local: %s, remote: %s", conn, local.name, region)
	}

	b = m.waiting()
	if a.ordered {
		// A get must see what was put before the fence, and a put must replace it.
		earlier := data
		if a.verb == put {
			earlier = m.data()
		}
		b.add("ucx.put", move(m.alloc(b, a.by, "earlier", size, a.local, earlier))+", wait: false")
		b.add("ucx.fence", "manager: "+managers[a.by])
	}
	op, local := "ucx.put", buffer{}
	if a.verb == put {
		local = m.alloc(b, a.by, "sent", size, a.local, data)
	} else {
		op, local = "ucx.get", m.alloc(b, a.by, "got", size, a.local, "")
	}
	t := transfer{check: func() {
		b := m.waiting()
		if a.verb == put {
			b.add("ucx.flush", "conn: "+conn)
			m.compare(b, there, size, data)
		} else {
			m.compare(b, local, size, data)
		}
		if a.released {
			b.add("ucx.deregister", "region: "+region)
		}
	}}
	if !a.posted {
		b.add(op, move(local)+pieces)
		t.check()
		return
	}
	t.requests[a.by], t.outcomes[a.by] = m.name("moving"), fmt.Sprintf("expect: {length: %d}", size)
	b.add(op, move(local)+pieces+", wait: false", "as: "+t.requests[a.by])
	m.flying = append(m.flying, t)
}
