package model

import (
	"math/bits"
	"reflect"
	"slices"

	"scenariorunner/ops"
)

// Simpler gives the programs that are plainer in one choice of the set-up, or in one field of the actions.
func (p trafficProgram) Simpler() []ops.Program {
	var simpler []ops.Program
	text := p.Text()
	offer := func(change func(*trafficProgram)) {
		changed := p
		changed.actions = slices.Clone(p.actions)
		change(&changed)
		// Many changes do nothing, or touch a field that no step reads. Comparing the choices first spares the text.
		if !reflect.DeepEqual(p, changed) && changed.Text() != text {
			simpler = append(simpler, changed)
		}
	}

	for _, change := range plainerSetUps {
		offer(change)
	}
	for _, change := range plainerActions {
		// One trial may settle a field for all the actions. Failing that, each action is changed alone.
		offer(func(q *trafficProgram) {
			for i := range q.actions {
				change(&q.actions[i])
			}
		})
		if len(p.actions) == 1 {
			continue
		}
		for i := range p.actions {
			offer(func(q *trafficProgram) { change(&q.actions[i]) })
		}
	}
	return simpler
}

// plainerSetUps lists the ways to make a program plainer apart from its actions.
var plainerSetUps = []func(*trafficProgram){
	func(p *trafficProgram) { p.load = 0 },
	func(p *trafficProgram) { p.dialers = [2]side{} },
	func(p *trafficProgram) { p.startsWithRequire = false },
	func(p *trafficProgram) { p.waitsForSends = false },
	func(p *trafficProgram) { p.manualServer = false },
	func(p *trafficProgram) { p.noCallback = false },
	func(p *trafficProgram) { p.listener = false },
	func(p *trafficProgram) { p.peerErrors = false },
	func(p *trafficProgram) { p.oneProcess = false },
}

// plainerActions lists the ways to make an action plainer, the boldest first.
var plainerActions = []func(*action){
	func(a *action) { *a = action{verb: a.verb, by: a.by, size: a.size, local: a.local, remote: a.remote} },
	func(a *action) { a.size = byValue },
	func(a *action) { a.local = hostMemory },
	func(a *action) { a.remote = hostMemory },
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
	lowerToPowerOfTwo,
}

// lowerToPowerOfTwo lowers an action's size to the next power of two below it.
func lowerToPowerOfTwo(a *action) {
	if a.size > 1 {
		a.size = 1 << (bits.Len(uint(a.size-1)) - 1)
	}
}
