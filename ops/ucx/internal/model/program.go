package model

import (
	"math/bits"
	"reflect"
	"slices"

	"scenariorunner/ops"
)

// side is one of the two managers. The client is in main, and connects.
type side uint8

const (
	client side = iota
	server
)

func (s side) other() side { return 1 - s }

// verb is what an action does. Each is legal at any time: one that has nothing to act on is passed over.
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
	cancel
	flush
	// inspect calls what only looks, or lets a manager work.
	inspect
	// freeze stops the server's process until a step needs it.
	freeze
	// hangUp closes a connection, which its next use makes anew.
	hangUp
	bench
)

// byValue is the size of a message that carries a number, and has no buffer.
const byValue = -1

// action is one choice of a program. The zero value of each field is the plainest.
type action struct {
	verb verb
	by   side
	// link is the connection: 0, or 1 for a second one beside it.
	link int
	// ignored holds the bits of tag that a receive or a probe does not match.
	tag, ignored uint32
	size         int
	// slack is the room that a receive or a region has beyond its data. Below 0, the message does not fit.
	slack int
	// cuts is how often the data is cut, into an iov or into pieces.
	cuts int
	// ordered makes a send synchronous, and puts a fenced write in front of a put or a get.
	ordered bool
	// posted has a step go on without waiting, and released has a region end by a step.
	posted, released bool
	// local and remote are kinds of memory, or "" for the host's.
	local, remote string
}

// ending is how a program's traffic ends.
type ending uint8

const (
	quietly ending = iota
	closeManagers
	forceConnection
	forceManager
	killServer
)

// program implements [ops.Program]. The zero value of each field is the plainest.
type program struct {
	actions []action
	// load, if set, repeats the actions until there have been so many of them.
	load   int
	ending ending

	listener, peerErrors, noCallback, oneProcess bool
	// manual has the server make progress only in its own steps.
	manual bool
	// required starts with ucx.require, and waited has a step wait for each send.
	required, waited bool
}

func (p program) Procs() []string {
	if p.oneProcess {
		return nil
	}
	return []string{peerProc}
}

func (p program) Len() int { return len(p.actions) }

func (p program) Without(from, to int) ops.Program {
	p.actions = slices.Delete(slices.Clone(p.actions), from, to)
	return p
}

func (p program) Simpler() (simpler []ops.Program) {
	text := p.Text()
	offer := func(change func(*program)) {
		q := p
		q.actions = slices.Clone(p.actions)
		if change(&q); !reflect.DeepEqual(p, q) && q.Text() != text {
			simpler = append(simpler, q)
		}
	}
	for _, change := range []func(*program){
		func(q *program) { q.load = 0 },
		func(q *program) { q.ending = quietly },
		func(q *program) { q.required = false },
		func(q *program) { q.waited = false },
		func(q *program) { q.manual = false },
		func(q *program) { q.noCallback = false },
		func(q *program) { q.listener = false },
		func(q *program) { q.peerErrors = false },
		func(q *program) { q.oneProcess = false },
	} {
		offer(change)
	}
	for _, plainer := range plainerActions {
		offer(func(q *program) {
			for i := range q.actions {
				plainer(&q.actions[i])
			}
		})
		for i := 0; i < len(p.actions) && len(p.actions) > 1; i++ {
			offer(func(q *program) { plainer(&q.actions[i]) })
		}
	}
	return simpler
}

// plainerActions lists the ways to make an action plainer, the boldest first.
var plainerActions = []func(*action){
	func(a *action) { *a = action{verb: a.verb, by: a.by, size: a.size, local: a.local, remote: a.remote} },
	func(a *action) { a.size = byValue },
	func(a *action) { a.local = "" },
	func(a *action) { a.remote = "" },
	func(a *action) { a.by = client },
	func(a *action) { a.link = 0 },
	func(a *action) { a.tag, a.ignored = 0, 0 },
	func(a *action) { a.slack = 0 },
	func(a *action) { a.cuts = 0 },
	func(a *action) { a.cuts = min(a.cuts, 1) },
	func(a *action) { a.ordered = false },
	func(a *action) { a.posted = false },
	func(a *action) { a.released = false },
	func(a *action) { a.size = min(a.size, 64) },
	func(a *action) { a.size = min(a.size, 1<<10) },
	func(a *action) { a.size = min(a.size, 16<<10) },
	func(a *action) { a.size = min(a.size, 128<<10) },
	func(a *action) {
		if a.size > 1 {
			a.size = 1 << (bits.Len(uint(a.size-1)) - 1)
		}
	},
}
