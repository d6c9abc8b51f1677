package model

import "math/rand/v2"

// trafficDrawer draws the actions of one program.
type trafficDrawer struct {
	r *rand.Rand
	// edges lists the sizes that transfers are to come near, and largest bounds the size of any transfer.
	edges   []int
	largest int
	// links is the number of connections.
	links    int
	memories []string
}

// optionalVerbs lists the groups of verbs that a program may have beside tagged messages.
var optionalVerbs = [][]verb{
	{sendActive, sendActive, receiveActive},
	{put, put},
	{get, get},
	{probe, cancel},
	{flush, inspect},
	{freeze},
	{hangUp},
}

// mixture draws 8 to 35 actions, and often a disruption at their end.
func (d trafficDrawer) mixture(disruptions []verb) []action {
	actions := d.actions(d.verbs(), 8+d.r.IntN(28))
	if d.r.IntN(200) == 0 {
		actions = append(actions, d.action(bench))
	}
	if chance(d.r, 40) {
		actions = append(actions, d.action(pick(d.r, disruptions...)))
	}
	return actions
}

// upheaval draws one to three disruptions. Each follows some traffic, which is often still under way.
// The traffic after the last shows whether the survivors still work.
func (d trafficDrawer) upheaval(disruptions []verb) []action {
	verbs := d.verbs()
	var actions []action
	for range 1 + d.r.IntN(3) {
		disruption := d.action(pick(d.r, disruptions...))
		actions = append(actions, d.actions(verbs, d.r.IntN(8))...)
		if chance(d.r, 80) {
			actions = append(actions, d.volley(disruption.link)...)
		}
		actions = append(actions, disruption)
	}
	return append(actions, d.actions(verbs, d.r.IntN(6))...)
}

// volley draws transfers of one kind and one direction that no step waits for, so that they pile up.
// The receives of its messages may be posted first, and its target may be frozen.
func (d trafficDrawer) volley(link int) []action {
	kind := pick(d.r, send, send, sendActive, put, get)
	by := pick(d.r, client, client, server)
	isReceived := chance(d.r, 60)

	var receives, transfers []action
	for range 1 + d.r.IntN(5) {
		a := d.action(kind)
		a.by = by
		a.link = link
		a.posted = true
		if chance(d.r, 40) {
			a.size = d.largest >> d.r.IntN(4)
		}
		if kind == put || kind == get {
			a.ordered = false
			a.cuts = pick(d.r, 0, 0, 7, 300) // Hundreds of pieces fill a transport's queue.
		} else if isReceived {
			receives = append(receives, (&message{action: a}).plainReceive())
		}
		transfers = append(transfers, a)
	}
	if by == client && chance(d.r, 50) {
		receives = append(receives, action{verb: freeze})
	}
	return append(receives, transfers...)
}

// verbs draws the verbs of a program. It leaves out about half, so that the others meet each other often.
func (d trafficDrawer) verbs() []verb {
	verbs := []verb{send, send, send, receive, receive, settle}
	for _, group := range optionalVerbs {
		if chance(d.r, 45) {
			verbs = append(verbs, group...)
		}
	}
	return verbs
}

func (d trafficDrawer) actions(verbs []verb, count int) []action {
	var actions []action
	for range count {
		actions = append(actions, d.action(pick(d.r, verbs...)))
	}
	return actions
}

// burst draws a few small transfers of one kind and one direction, to be repeated. Their
// number is prime, so that a bug with a round period meets each of the transfers in turn.
func (d trafficDrawer) burst() []action {
	kind := pick(d.r, send, send, send, send, send, sendActive, put, get)
	by := side(d.r.IntN(2))
	var actions []action
	for range pick(d.r, 3, 3, 7) {
		limit := 1 << (4 + d.r.IntN(11)) // From 16 bytes to 16 KiB.
		actions = append(actions, action{
			verb:   kind,
			by:     by,
			size:   1 + d.r.IntN(limit),
			local:  pick(d.r, d.memories...),
			remote: pick(d.r, d.memories...),
		})
	}
	return actions
}

// action draws every field of an action, though each verb reads only some.
func (d trafficDrawer) action(v verb) action {
	r := d.r
	a := action{
		verb:     v,
		by:       side(r.IntN(2)),
		link:     r.IntN(d.links),
		size:     min(d.size(), d.largest),
		tag:      pick[uint32](r, 0, 0, 0, 1, 0x11, 1<<31),
		ignored:  pick[uint32](r, 0, 0, 0, 0xfffffff0, 0xffffffff),
		ordered:  chance(r, 20),
		posted:   chance(r, 50),
		released: chance(r, 30),
		local:    pick(r, d.memories...),
		remote:   pick(r, d.memories...),
	}
	if chance(r, 20) {
		a.slack = pick(r, 1, 64, 9000, -1, -9000)
	}
	if chance(r, 20) {
		a.cuts = pick(r, 1, 1, 2, 7, 20)
	}
	return a
}

// size draws the size of a transfer, mostly by one of the edges.
func (d trafficDrawer) size() int {
	r := d.r
	edge := pick(r, d.edges...)
	switch r.IntN(12) {
	case 0:
		return byValue
	case 1:
		return 0
	case 2, 3, 4: // At the edge, or close to it.
		offset := pick(r, -1, 0, 1, -8, -r.IntN(100), r.IntN(100))
		return max(1, edge+offset)
	case 5, 6: // Several times the edge, and a rest.
		return edge*(1+r.IntN(8)) + r.IntN(edge)
	case 7: // Below the edge.
		return 1 + r.IntN(edge)
	default: // Of any order of magnitude.
		limit := max(d.largest>>r.IntN(18), 64)
		return 1 + r.IntN(limit)
	}
}
