package model

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// heavyLoad is the number of actions in a long program. It is enough for a bug that hits one message in a thousand.
const heavyLoad = 2400

// Program draws how the two managers are set up and how they end, and then the traffic between them.
func (g *generator) Program(r *rand.Rand, under []ops.Variable) ops.Program {
	variables := map[string]string{}
	maps.Copy(variables, g.given)
	for _, v := range under {
		variables[v.Name] = v.Value
	}

	var p trafficProgram
	// Only TCP listens, and notices at once that a peer has died.
	if g.hasTCP(variables) {
		p.listener = chance(r, 35)
		p.peerErrors = chance(r, 35)
	}
	p.oneProcess = chance(r, 12)
	p.manualServer = chance(r, 8)
	p.noCallback = chance(r, 20)
	p.startsWithRequire = chance(r, 3)
	p.waitsForSends = chance(r, 50)
	p.ending = pick(r, quietly, quietly, closeManagers, forceConnection, forceManager, killServer)
	// With error handling, shared memory may carry the connection, and it learns of a death only by its keepalive.
	if p.ending == killServer && tunesErrorHandling(variables) {
		p.ending = quietly
	}

	traffic := trafficDrawer{
		r:        r,
		edges:    edgesOf(variables),
		largest:  largestUnder(variables),
		links:    pick(r, 1, 1, 2),
		memories: g.drawMemories(r),
	}
	// A long program takes the time of twenty others, so it is drawn only for the settings that matter most.
	nothingDrawn := len(variables) == len(g.given)
	if nothingDrawn && chance(r, 70) {
		p.load = heavyLoad
		p.actions = traffic.burst()
	} else {
		p.actions = traffic.mixture()
	}
	return p
}

// hasTCP reports whether UCX may use TCP under some variables.
func (g *generator) hasTCP(variables map[string]string) bool {
	if !slices.Contains(g.transports, "tcp") {
		return false
	}
	list, chosen := variables[transportsVariable]
	if !chosen || list == "all" {
		return true
	}
	listed := strings.Contains(list, "tcp")
	if excluding := strings.HasPrefix(list, "^"); excluding {
		return !listed
	}
	return listed
}

func tunesErrorHandling(variables map[string]string) bool {
	for name := range variables {
		if strings.HasSuffix(name, "_ERROR_HANDLING") {
			return true
		}
	}
	return false
}

// drawMemories draws the kinds of memory that a program's buffers lie in.
func (g *generator) drawMemories(r *rand.Rand) []string {
	if g.gpu && chance(r, 85) {
		return pick(r,
			[]string{"device"},
			[]string{"device", hostMemory},
			[]string{"device", hostMemory, "pinned", "managed", "async", "vmm"})
	}
	return []string{hostMemory}
}

// edgesOf lists the sizes at which UCX may change its protocol: the usual ones, and those that the variables set.
func edgesOf(variables map[string]string) []int {
	edges := []int{8 << 10, 64 << 10}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		size, numeric := magnitude(variables[name])
		if numeric && size >= 16 && size <= 1<<20 {
			edges = append(edges, int(size))
		}
	}
	return edges
}

// segmentSetting matches the names of the sizes into which UCX or the kernel cuts a message.
var segmentSetting = regexp.MustCompile(`(_SEG_SIZE|_FRAG_SIZE|BUF)$`)

// largestUnder gives the largest size of a transfer, so that none takes long, however small the segments are set.
func largestUnder(variables map[string]string) int {
	const mostSegments = 2048
	largest := 2 << 20
	for name, value := range variables {
		segment, numeric := magnitude(value)
		if numeric && segment > 0 && segmentSetting.MatchString(name) {
			largest = min(largest, int(segment)*mostSegments)
		}
	}
	return largest
}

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

// mixture draws 8 to 35 actions. It leaves out about half of the verbs, so that the others meet each other often.
func (d trafficDrawer) mixture() []action {
	verbs := []verb{send, send, send, receive, receive, settle}
	for _, group := range optionalVerbs {
		if chance(d.r, 45) {
			verbs = append(verbs, group...)
		}
	}
	var actions []action
	for range 8 + d.r.IntN(28) {
		actions = append(actions, d.action(pick(d.r, verbs...)))
	}
	if d.r.IntN(200) == 0 {
		actions = append(actions, d.action(bench))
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
