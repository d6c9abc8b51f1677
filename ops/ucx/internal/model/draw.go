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

// Program draws how the two managers are set up, and then the traffic between them.
func (g *generator) Program(r *rand.Rand, under []ops.Variable) ops.Program {
	variables := map[string]string{}
	maps.Copy(variables, g.given)
	settings := 0
	for _, v := range under {
		variables[v.Name] = v.Value
		if !g.isGiven(v.Name) && v.Name != transportsVariable {
			settings++
		}
	}
	isOrdinary := settings <= mostOrdinarySettings

	p := g.drawSetUp(r, variables, isOrdinary)
	traffic := trafficDrawer{
		r:        r,
		edges:    edgesOf(variables),
		largest:  largestUnder(variables),
		links:    pick(r, 1, 1, 2),
		memories: g.drawMemories(r),
	}
	// A long program takes the time of twenty others, so it is drawn only for the settings that matter most.
	nothingDrawn := len(variables) == len(g.given)
	switch {
	case nothingDrawn && chance(r, 50), isOrdinary && chance(r, 2):
		p.load = heavyLoad
		p.actions = traffic.burst()
	case isOrdinary && chance(r, 85):
		p.manualServer = false // Its programs can have no disruption.
		p.actions = traffic.upheaval(p.disruptions())
	default:
		p.actions = traffic.mixture(p.disruptions())
	}
	return p
}

// drawSetUp draws a program without actions. An ordinary case more often has a listener, and handles errors.
func (g *generator) drawSetUp(r *rand.Rand, variables map[string]string, isOrdinary bool) trafficProgram {
	listenerShare, peerErrorsShare := 35, 35
	if isOrdinary {
		listenerShare, peerErrorsShare = 50, 65
	}

	var p trafficProgram
	// Only TCP listens, and notices at once that a peer has died.
	if g.hasTCP(variables) {
		p.listener = chance(r, listenerShare)
		p.peerErrors = chance(r, peerErrorsShare)
	}
	// With error handling, shared memory may carry the connection, and it learns of a death only by its keepalive.
	p.learnsLate = tunesErrorHandling(variables)
	p.dialers = [2]side{pick(r, client, client, server), pick(r, client, server)}
	p.oneProcess = chance(r, 12)
	p.manualServer = chance(r, 8)
	p.noCallback = chance(r, 20)
	p.startsWithRequire = chance(r, 3)
	p.waitsForSends = chance(r, 50)
	return p
}

// disruptions lists the disruptions to draw from, for the program's set-up.
func (p trafficProgram) disruptions() []verb {
	verbs := []verb{hangUp, closeManager, hangUpEarly, hangUpEarly}
	if p.peerErrors {
		verbs = append(verbs, forceConnection, forceConnection, forceConnection, forceManager, killServer, killServer)
	}
	return verbs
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
