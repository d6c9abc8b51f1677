package model

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// heavyLoad is the number of actions in a long program, enough for what goes wrong once in a thousand messages.
const heavyLoad = 2400

func (g *generator) Program(r *rand.Rand, under []ops.Variable) ops.Program {
	values := map[string]string{}
	maps.Copy(values, g.given)
	for _, v := range under {
		values[v.Name] = v.Value
	}
	var p program
	// Only TCP listens, and notices at once that a peer has died.
	tls, chosen := values[transportsName]
	if slices.Contains(g.transports, "tcp") && (!chosen || tls == "all" || strings.Contains(tls, "tcp") != strings.HasPrefix(tls, "^")) {
		p.listener, p.peerErrors = chance(r, 35), chance(r, 35)
	}
	p.oneProcess, p.manual, p.noCallback, p.required, p.waited = chance(r, 12), chance(r, 8), chance(r, 20), chance(r, 3), chance(r, 50)
	p.ending = pick(r, quietly, quietly, closeManagers, forceConnection, forceManager, killServer)
	for name := range values {
		if strings.HasSuffix(name, "_ERROR_HANDLING") && p.ending == killServer {
			p.ending = quietly // Shared memory learns of a death only by its keepalive.
		}
	}
	d := drawing{Rand: r, edges: edgesOf(values), largest: largestUnder(values), links: pick(r, 1, 1, 2), memories: []string{""}}
	if g.gpu && chance(r, 85) {
		d.memories = pick(r, []string{"device"}, []string{"device", ""}, []string{"device", "", "pinned", "managed", "async", "vmm"})
	}
	// A long program takes the time of twenty others, and needs no rare setting to earn it.
	if len(values) == len(g.given) && chance(r, 70) {
		p.load, p.actions = heavyLoad, d.burst()
	} else {
		p.actions = d.traffic()
	}
	return p
}

// edgesOf lists the sizes at which UCX may change its ways: those of the settings, and the usual ones.
func edgesOf(values map[string]string) []int {
	edges := []int{8 << 10, 64 << 10}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if n, known := magnitude(values[name]); known && n >= 16 && n <= 1<<20 {
			edges = append(edges, int(n))
		}
	}
	return edges
}

// largestUnder gives a size that takes no more than a few thousand segments, however small the settings make those.
func largestUnder(values map[string]string) int {
	largest := 2 << 20
	for name, value := range values {
		if n, known := magnitude(value); known && n > 0 && segment.MatchString(name) {
			largest = min(largest, int(n)<<11)
		}
	}
	return largest
}

var segment = regexp.MustCompile(`(_SEG_SIZE|_FRAG_SIZE|BUF)$`)

// drawing is what the actions of one program have in common.
type drawing struct {
	*rand.Rand
	edges    []int
	largest  int
	links    int
	memories []string
}

// traffic leaves out about half of the verbs, so that those which stay meet each other often.
func (d drawing) traffic() (actions []action) {
	verbs := []verb{send, send, send, receive, receive, settle}
	for _, more := range [][]verb{{sendActive, sendActive, receiveActive}, {put, put}, {get, get}, {probe, cancel}, {flush, inspect}, {freeze}, {hangUp}} {
		if chance(d.Rand, 45) {
			verbs = append(verbs, more...)
		}
	}
	for range 8 + d.IntN(28) {
		actions = append(actions, d.action(pick(d.Rand, verbs...)))
	}
	if d.IntN(200) == 0 {
		actions = append(actions, d.action(bench))
	}
	return actions
}

// burst gives a few small transfers of one sort and one way, to be repeated. Their number
// is prime, so that a bug with a round period meets each place among them in turn.
func (d drawing) burst() (actions []action) {
	v, by := pick(d.Rand, send, send, send, send, send, sendActive, put, get), side(d.IntN(2))
	for range pick(d.Rand, 3, 3, 7) {
		actions = append(actions, action{verb: v, by: by, size: 1 + d.IntN(1<<(4+d.IntN(11))), local: pick(d.Rand, d.memories...), remote: pick(d.Rand, d.memories...)})
	}
	return actions
}

func (d drawing) action(v verb) action {
	r := d.Rand
	a := action{
		verb: v, by: side(d.IntN(2)), link: d.IntN(d.links), size: min(d.size(), d.largest),
		tag: pick[uint32](r, 0, 0, 0, 1, 0x11, 1<<31), ignored: pick[uint32](r, 0, 0, 0, 0xfffffff0, 0xffffffff),
		ordered: chance(r, 20), posted: chance(r, 50), released: chance(r, 30),
		local: pick(r, d.memories...), remote: pick(r, d.memories...),
	}
	if chance(r, 20) {
		a.slack = pick(r, 1, 64, 9000, -1, -9000)
	}
	if chance(r, 20) {
		a.cuts = pick(r, 1, 1, 2, 7, 20)
	}
	return a
}

func (d drawing) size() int {
	edge := pick(d.Rand, d.edges...)
	switch d.IntN(12) {
	case 0:
		return byValue
	case 1:
		return 0
	case 2, 3, 4:
		return max(1, edge+pick(d.Rand, -1, 0, 1, -8, -d.IntN(100), d.IntN(100)))
	case 5, 6:
		return edge*(1+d.IntN(8)) + d.IntN(edge)
	case 7:
		return 1 + d.IntN(edge)
	}
	return 1 + d.IntN(max(d.largest>>d.IntN(18), 64))
}
