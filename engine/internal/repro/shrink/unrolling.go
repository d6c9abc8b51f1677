package shrink

import (
	"slices"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/schema/grammar"
)

// This file decides which steps of a run an unrolled draft has. rewriting.go writes each of them.

// unroller writes a run as a draft: one step after another, with the values that each had.
type unroller struct {
	*outcome
	// unrolls says of a loop whether its items, or its last round, take its place.
	unrolls func(loop stepID) bool
	// names counts the definitions in the new draft.
	names nameCounts
	// resultNames holds the new draft's name for each result.
	resultNames map[*exprvalue.Object]string
	// keptLists holds the lists of results that have their old names in the new draft.
	keptLists map[*yamleval.Binding]bool
}

// unroll gives the best draft without its blocks, lets and conditions, and without some of its loops.
// That is not possible if a cause or a ground would be lost with an earlier round, or a cause become a constant.
func (s *search) unroll(unrolls func(loop stepID) bool) (unrolled candidate, possible bool) {
	if len(s.seen.causes.skipped) > 0 || s.seen.hasFixedRounds() {
		return candidate{}, false
	}
	u := &unroller{
		outcome:     s.seen,
		unrolls:     unrolls,
		names:       nameCounts{},
		resultNames: map[*exprvalue.Object]string{},
		keptLists:   map[*yamleval.Binding]bool{},
	}
	u.names.add(s.Best.draft.Get("vars").Names()...)
	steps, possible := u.steps()
	if !possible {
		return candidate{}, false
	}

	// The steps are made of the nodes that were loaded, so each needs a new id, tied to its old one.
	unrolled = candidate{draft: s.Best.draft.With(distinct(list(steps)), "steps"), originals: map[stepID]stepID{}}
	match(unrolled.draft.Get("steps"), list(steps), func(drafted, loaded *yamltree.Node) {
		if original := u.nodes[loaded]; original != nil {
			unrolled.originals[drafted] = original
			drafted.Place = original.Place
		}
	})

	// The loaded nodes have the short timeout, but a draft holds a step's own.
	ownTimeouts := map[stepID]*yamltree.Node{}
	visit(s.Best.draft, func(n *yamltree.Node) {
		if len(n.Keys) > 0 {
			ownTimeouts[n.Keys[0]] = n.Get("timeout")
		}
	})
	unrolled.draft = changeSteps(unrolled.draft, s.hasShortTimeout, func(step *yamltree.Node) *yamltree.Node {
		return step.With(ownTimeouts[unrolled.original(step.Keys[0])], "timeout")
	})
	return unrolled, true
}

// unit is written as one step. It is an instance or, with loop set, all the items of an `each` within that instance.
type unit struct {
	instance *plan.Instance
	loop     *plan.Step
}

// steps writes the events up to the failure.
func (u *unroller) steps() (steps []*yamltree.Node, possible bool) {
	written := map[unit]bool{}
	events := u.sequence()
	for _, e := range events {
		in, whole := u.outermostKept(e.Instance)
		stays := u.keepsLooping(in) || u.staysWhole(in) || acts(in)
		if u.causes.includeEvent(e) {
			lostWithItsRound := stays && !in.InLastRound()
			if lostWithItsRound || u.becomesConstant(e.Instance, in, stays) {
				return nil, false
			}
		} else if in == e.Instance && !u.keepsLooping(in) && u.isCutOff(e, events) {
			continue
		}
		if stays && in.InLastRound() && !written[whole] {
			written[whole] = true
			steps = append(steps, u.write(in))
		}
	}
	return steps, true
}

// sequence gives the events up to the failure, in an order in which they can run one after another.
// Among parallel items, a receive may end before the send that it has waited for.
func (u *unroller) sequence() []*effects.Event {
	var events []*effects.Event
	added := map[*effects.Event]bool{}
	for _, e := range u.history.Events[:u.end] {
		next := []*effects.Event{e}
		if e.Receives() && !e.Posts {
			next = append(e.Answers(), e)
		}
		for _, event := range next {
			if !added[event] {
				added[event] = true
				events = append(events, event)
			}
		}
	}
	return events
}

// isCutOff reports whether an event is one end of a message, and the events lack the other end that it should have.
func (u *unroller) isCutOff(e *effects.Event, events []*effects.Event) bool {
	answered := slices.ContainsFunc(e.Answers(), func(answer *effects.Event) bool {
		return slices.Contains(events, answer)
	})
	if e.Message == nil || answered {
		return false
	}
	return slices.ContainsFunc(u.forecast.Events, func(foreseen *effects.Event) bool {
		return u.id(foreseen.Planned) == u.id(e.Planned) && foreseen.Answers() != nil
	})
}

// outermostKept gives the outermost loop or block around an instance that is not unrolled, or else the instance.
func (u *unroller) outermostKept(in *plan.Instance) (*plan.Instance, unit) {
	outermost, whole := in, unit{instance: in}
	for around := in; around != nil; around = around.Block {
		if u.keepsLooping(around) {
			outermost = around
			whole = unit{instance: around.Block, loop: around.Planned}
		} else if u.staysWhole(around) {
			outermost = around
			whole = unit{instance: around}
		}
	}
	return outermost, whole
}

// keepsLooping reports whether the instance is an item of an `each` that is not unrolled.
func (u *unroller) keepsLooping(in *plan.Instance) bool {
	return in.Each != nil && !u.unrolls(u.nodes[in.Key])
}

// staysWhole reports whether the instance is a block that does more than its steps would alone.
func (u *unroller) staysWhole(in *plan.Instance) bool {
	if in.Body == nil {
		return false
	}
	isJudged := in.Codes != nil || in.Node.Get("expect") != nil || in.Planned == u.failure.Planned
	keepsRepeating := in.Op == grammar.Repeat && (in.Step.Args.Get("until") != nil || !u.unrolls(u.nodes[in.Key]))
	return isJudged || keepsRepeating
}

// becomesConstant reports whether unrolling would replace a result that a cause reads with its value.
// The draft would then keep a bug's effect without the bug.
// kept is the block that stays around the cause, or the cause itself.
func (u *unroller) becomesConstant(cause, kept *plan.Instance, stays bool) bool {
	if !stays && cause.Op == grammar.Let && computesFromResults(cause, cause.Step.Args) {
		return true
	}
	firstUnrolled := kept
	if u.keepsLooping(kept) {
		firstUnrolled = kept.Block
	}
	for around := firstUnrolled; around != nil; around = around.Block {
		guardsFailure := around.Failed == u.failure && readsResult(around, around.Node.Get("if"))
		if guardsFailure || computesFromResults(around, around.Each) {
			return true
		}
	}
	return false
}

// computesFromResults reports whether any of the names in a `let` or an `each` gets a plain value from a result.
func computesFromResults(in *plan.Instance, definitions *yamltree.Node) bool {
	return slices.ContainsFunc(definitions.Names(), func(name string) bool {
		return readsResult(in, definitions.Get(name)) && !isResult(in.Scope, name)
	})
}

// readsResult reports whether a value, which may be nil, reads a result.
func readsResult(in *plan.Instance, value *yamltree.Node) bool {
	if value == nil {
		return false
	}
	return slices.ContainsFunc(reads(in.Reader, value), func(read expr.Path) bool {
		return isResult(in.Scope, read[0].Name)
	})
}

// isResult reports whether a name stands for results. Results keep a name when they are unrolled.
func isResult(scope *yamleval.Scope, name string) bool {
	binding := scope.Find(name)
	return binding != nil && binding.Steps != nil && len(effects.Objects(binding.Value)) > 0
}
