package model

import (
	"slices"

	"scenariorunner/ops"
)

// side is one of the two managers. The client is in main. The server's process can be frozen and killed.
type side uint8

const (
	client side = iota
	server
)

func (s side) other() side { return 1 - s }

// String gives the name of the side's first manager in the steps.
func (s side) String() string {
	if s == client {
		return "client"
	}
	return "server"
}

// verb says what an action does. Every verb is legal at any time: an action with nothing to act on is passed over.
type verb uint8

const (
	send verb = iota
	receive
	sendActive
	receiveActive
	put
	get
	// settle waits for all transfers that can end, and checks them.
	settle
	probe
	// cancel cancels the oldest receive that no message has matched.
	cancel
	flush
	// inspect lets a manager make progress, and checks that its connection has not failed.
	inspect
	// freeze stops the server's process until a step needs it.
	freeze
	bench

	// The other verbs are disruptions. What a disruption ends is made anew by the next action that needs it.

	// hangUp closes a connection once all traffic has ended, and closeManager a manager.
	hangUp
	closeManager
	// hangUpEarly closes a connection by flush, with transfers under way.
	hangUpEarly
	// forceConnection and forceManager close by force, with transfers under way.
	forceConnection
	forceManager
	killServer
)

// isAbrupt reports whether the verb cuts off transfers that are under way.
func (v verb) isAbrupt() bool { return v == forceConnection || v == forceManager || v == killServer }

// cutsIn reports whether the verb ends something without waiting for the traffic to end.
func (v verb) cutsIn() bool { return v == hangUpEarly || v.isAbrupt() }

const (
	// byValue stands for the size of a message that carries a number, and has no buffer.
	byValue = -1
	// valueSize is the length of such a message.
	valueSize = 8
)

// hostMemory is the default kind of memory, which a step need not name.
const hostMemory = ""

// action is one choice of a program. The zero value of each field is the plainest.
type action struct {
	verb verb
	by   side
	// link is the number of the connection: 0, or 1 for a second connection beside it.
	link int
	tag  uint32
	// ignored holds the bits of the tag that a receive or a probe does not match.
	ignored uint32
	size    int
	// slack is the room that a receive or a region has beyond its data. Below 0, the message does not fit.
	slack int
	// cuts is how often the data is cut, into an iov or into pieces.
	cuts int
	// ordered makes a send synchronous, and puts a fenced write in front of a put or a get.
	ordered bool
	// posted lets the action's step go on without waiting.
	posted bool
	// released has a step deregister the action's region.
	released bool
	// local and remote are the kinds of memory on the acting side and on the other side.
	local, remote string
}

// isActive reports whether the action sends or receives an active message.
func (a action) isActive() bool { return a.verb == sendActive || a.verb == receiveActive }

// length gives the number of bytes that the action moves.
func (a action) length() int {
	if a.size == byValue {
		return valueSize
	}
	return a.size
}

// trafficProgram is the traffic between two managers, with its set-up. It implements [ops.Program].
// The zero value of each field is the plainest.
type trafficProgram struct {
	actions []action
	// load, if set, repeats the actions until that many have been done in all.
	load int

	// listener connects through a listener, and not by the manager's address.
	listener bool
	// peerErrors turns on peer error handling, and noCallback leaves out the error callback.
	peerErrors, noCallback bool
	// learnsLate says that a side may learn of the other's end only by a keepalive, which no step can wait for.
	learnsLate bool
	// dialers holds the side that makes each connection.
	dialers [2]side
	// oneProcess puts the server into the client's process.
	oneProcess bool
	// manualServer has the server make progress only in its own steps.
	manualServer bool
	// startsWithRequire makes ucx.require the first step.
	startsWithRequire bool
	// waitsForSends has a step wait for each send. Otherwise the end of the case does.
	waitsForSends bool
}

func (p trafficProgram) Procs() []string {
	if p.oneProcess {
		return nil
	}
	return []string{peerProc}
}

func (p trafficProgram) Len() int { return len(p.actions) }

func (p trafficProgram) Without(from, to int) ops.Program {
	p.actions = slices.Delete(slices.Clone(p.actions), from, to)
	return p
}
