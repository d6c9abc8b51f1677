package model

import (
	"math/rand/v2"
	"slices"

	"scenariorunner/ops"
)

// The roles of instances.
const (
	prefill = "prefill"
	decode  = "decode"
)

// verb is the kind of an action.
type verb int

const (
	// post starts a request for a sequence, and sendAll transfers every sequence and waits.
	post verb = iota
	sendAll
	// await waits for a request to end on decode. release waits until prefill has freed the request's blocks.
	await
	release
	abort
	// advance has an instance take steps of its scheduler.
	advance
	freeze
	thaw
	restart
)

// action is one event of a schedule. Any list of actions is legal, since an action that cannot happen is left out.
type action struct {
	verb verb
	// side is the role that an abort, an advance, a freeze or a restart is about.
	side string
	// which picks the sequence, the request or the rank, modulo their number.
	which int
	// onSecond takes the second instance of a role, if the deployment has one.
	onSecond bool
	// steps counts the steps of an advance.
	steps int
	// cachedEighths is the share of a posted sequence that decode holds already.
	cachedEighths int
	// reuses has decode give the blocks to another request after an await.
	reuses bool
}

// program is an [ops.Program].
type program struct {
	*Generator
	settings settings
	// lengths has each sequence's length in sixteenths of a block, so that it ends at the same place
	// within a block under any block size.
	lengths []int
	// windowBlocks is the size of a sliding window, in blocks.
	windowBlocks int
	// tableSeed shuffles the block tables.
	tableSeed int
	actions   []action
}

func drawProgram(r *rand.Rand, g *Generator, s settings) program {
	p := program{Generator: g, settings: s, windowBlocks: 1 + r.IntN(6), tableSeed: r.IntN(1000)}
	for range pick(r, []int{1, 1, 2, 3, 3, 4, 4, 10}) {
		// Favour sequences that end at a block's boundary, or one token before or after it.
		sixteenths := pick(r, []int{0, 1, 15, r.IntN(16), r.IntN(16)})
		p.lengths = append(p.lengths, max(1, 16*r.IntN(9)+sixteenths))
	}

	// The first request between two instances includes their handshake. So sometimes get that done first.
	if r.IntN(3) == 0 {
		p.actions = append(p.actions, action{verb: sendAll})
	}
	for range 1 + r.IntN(4) {
		p.actions = append(p.actions, drawRound(r, s)...)
	}
	p.actions = append(p.actions, action{verb: sendAll})
	return p
}

// drawRound draws some requests, and the events that occur while they are in flight.
func drawRound(r *rand.Rand, s settings) []action {
	var round []action
	add := func(count int, verbs ...verb) {
		for range count {
			a := drawAction(r, pick(r, verbs))
			// If the case allows this fault on only one side, that is where it strikes.
			if !s.allow(a) {
				a.side = map[string]string{prefill: decode, decode: prefill}[a.side]
			}
			round = append(round, a)
		}
	}
	add(1+r.IntN(3), post)
	add(r.IntN(3), advance, advance, advance, await, release)
	add(r.IntN(3), abort)
	if r.IntN(3) > 0 {
		add(1, freeze)
		add(1+r.IntN(3), advance, abort, await, await, release, release)
		add(1, thaw)
	}
	if r.IntN(3) == 0 {
		add(1, restart)
	}
	add(r.IntN(3), await, await, release, abort)
	return round
}

func drawAction(r *rand.Rand, v verb) action {
	return action{
		verb:          v,
		side:          pick(r, []string{prefill, decode}),
		which:         r.IntN(60),
		onSecond:      r.IntN(2) == 0,
		steps:         1 + r.IntN(3),
		cachedEighths: r.IntN(9),
		reuses:        r.IntN(2) == 0,
	}
}

// Procs implements [ops.Program].
func (p program) Procs() []string {
	var procs []string
	for _, in := range newDeployment(p).instances {
		for rank := range in.ranks() {
			procs = append(procs, in.proc(rank))
		}
	}
	return procs
}

// Text implements [ops.Program].
func (p program) Text() string { return writeSchedule(newDeployment(p), p.actions) }

// Len implements [ops.Program].
func (p program) Len() int { return len(p.actions) }

// Without implements [ops.Program].
func (p program) Without(from, to int) ops.Program {
	p.actions = slices.Concat(p.actions[:from], p.actions[to:])
	return p
}

// Simpler implements [ops.Program]. Each trial takes seconds, so it offers only the changes that matter most.
func (p program) Simpler() []ops.Program {
	var simpler []ops.Program
	withLengths := func(lengths ...int) {
		other := p
		other.lengths = lengths
		simpler = append(simpler, other)
	}
	if len(p.lengths) > 1 {
		for _, length := range p.lengths {
			withLengths(length)
		}
		half := len(p.lengths) / 2
		if len(p.lengths) > 2 {
			withLengths(p.lengths[:half]...)
			withLengths(p.lengths[half:]...)
		}
	} else {
		// Also try removing several blocks at once, since one side's block may be two of the other's.
		for _, blocks := range []int{4, 2, 1} {
			if length := p.lengths[0] - 16*blocks; length > 0 {
				withLengths(length)
			}
		}
	}

	for i, a := range p.actions {
		if a.verb == await && a.reuses {
			other := p
			other.actions = slices.Clone(p.actions)
			other.actions[i].reuses = false
			simpler = append(simpler, other)
		}
	}
	return simpler
}
