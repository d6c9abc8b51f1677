package shrink

import (
	"maps"
	"slices"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/ops"
)

// links leads from a step to others.
type links map[stepID][]stepID

// reach gives some steps, and all that they lead to.
func (l links) reach(ids []stepID) map[stepID]bool {
	reached := map[stepID]bool{}
	for todo := slices.Clone(ids); len(todo) > 0; todo = todo[1:] {
		if !reached[todo[0]] {
			reached[todo[0]], todo = true, append(todo, l[todo[0]]...)
		}
	}
	return reached
}

// graph says which steps cannot do without which.
type graph struct {
	users links
	// needed holds the causes and all that they need, and spare the other steps, in order.
	needed map[stepID]bool
	spare  []stepID
	// endsLater says that a step after the failure ends an open request, and receivesLater that such a step is an end of a message.
	endsLater, receivesLater bool
}

// graph has a step need its block, and what makes its names.
// With exchanges, the two ends of a message need each other, since they mostly hang when they are parted.
func (out *outcome) graph(exchanges bool) graph {
	g, needs, checked := graph{users: links{}}, links{}, check.Plan(out.loader, out.of)
	link := func(user *plan.Step, used ...*plan.Step) {
		for _, other := range used {
			from, to := out.id(user), out.id(other)
			needs[from], g.users[to] = append(needs[from], to), append(g.users[to], from)
		}
	}
	// Only the run knows computed names, and only the check the steps that did not run.
	ran := map[stepID]bool{}
	for _, e := range out.history.Events {
		if !ran[out.id(e.Planned)] {
			ran[out.id(e.Planned)] = true
			link(e.Planned, e.Planned.Uses...)
		}
		for _, partner := range e.Partners {
			if exchanges || out.failure.Code == ops.Timeout {
				link(e.Planned, partner.Planned)
			}
		}
		for _, use := range e.Handles {
			// Memory runs out in any scenario that gives none back.
			if maker := out.history.Maker(use); maker != nil && use.Field.Is("released") && out.failure.Code == ops.NoMemory {
				link(maker.Planned, e.Planned)
			}
		}
	}
	open := out.history.Open()
	for s := range checked.All() {
		// Without the bug the case goes on, and must not end with a request that is still open.
		for _, e := range open {
			if !ran[out.id(s)] && s.Instances != nil && e.MayEndBy(s.Instances[0], slices.ContainsFunc(s.Uses, func(used *plan.Step) bool { return used.Written == e.Step })) {
				link(e.Planned, s)
				g.endsLater, g.receivesLater = true, g.receivesLater || effects.MessageOf(s.Instances[0]) != nil
			}
		}
		for _, inner := range s.Body {
			link(inner, s)
		}
		if g.spare = append(g.spare, out.id(s)); !ran[out.id(s)] {
			link(s, s.Uses...)
		}
	}
	g.needed = needs.reach(slices.AppendSeq(slices.AppendSeq([]stepID{out.step}, maps.Keys(out.causing)), maps.Keys(out.skipped)))
	g.spare = slices.DeleteFunc(g.spare, func(id stepID) bool { return g.needed[id] })
	return g
}

func (s *search) dropExchanges() { s.dropAlong(true) }

func (s *search) dropSteps() { s.dropAlong(false) }

// dropAlong drops steps that the causes do not need, each with those that need it.
func (s *search) dropAlong(exchanges bool) {
	clear(s.hung)
	of, g := s.seen, s.seen.graph(exchanges)
	s.thinBy(func(candidate) int {
		if of != s.seen {
			of, g = s.seen, s.seen.graph(exchanges)
		}
		return len(g.spare)
	}, func(c candidate, from, to int) candidate {
		gone := g.users.reach(g.spare[from:to])
		return candidate{draft: onEntries(c.draft, func(id stepID) bool { return gone[id] }, func(*yamltree.Node) *yamltree.Node { return nil })}
	})
}
