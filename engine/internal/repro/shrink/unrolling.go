package shrink

import (
	"slices"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/repro/shrink/effects"
	"scenariorunner/schema/grammar"
)

// unroller writes what ran as a draft: one step after another, with the values that each had.
type unroller struct {
	defined
	*outcome
	// unrolls says of a loop whether its items, or its last round, take its place.
	unrolls func(stepID) bool
	// names holds what the new draft calls each result, and lists those of loops that keep their names.
	names map[*exprvalue.Object]string
	lists map[*yamleval.Binding]bool
}

// unroll gives the best draft without its blocks, lets and conditions, and without some of its loops.
// It changes nothing if a cause would go with an earlier round or become a constant, or a step that has not run must stay.
func (s *search) unroll(loops func(stepID) bool) candidate {
	if s.seen.graph(false).endsLater || len(s.seen.skipped) > 0 {
		return s.Best
	}
	u := &unroller{defined: defined{}, outcome: s.seen, unrolls: loops, names: map[*exprvalue.Object]string{}, lists: map[*yamleval.Binding]bool{}}
	u.add(s.Best.draft.Get("vars").Names()...)
	var steps []*yamltree.Node
	// A unit is written once: an instance, or all the items of a loop within one.
	type unit struct {
		instance *plan.Instance
		loop     *plan.Step
	}
	done := map[unit]bool{}
	for _, e := range u.history.Events[:u.end] {
		in, once := e.Instance, unit{instance: e.Instance}
		for around := in; around != nil; around = around.Block {
			if u.looping(around) {
				in, once = around, unit{around.Block, around.Planned}
			} else if u.whole(around) {
				in, once = around, unit{instance: around}
			}
		}
		stays := u.looping(in) || u.whole(in) || in.Body == nil && in.Op != grammar.Let
		if _, cause := u.kept[e]; cause && (stays && !in.InLastRound() || u.freezes(e.Instance, in, stays)) {
			return s.Best
		} else if stays && !done[once] && in.InLastRound() {
			done[once], steps = true, append(steps, u.write(in))
		}
	}
	c, read := candidate{was: map[stepID]stepID{}}, list(steps)
	c.draft = s.Best.draft.With(distinct(read), "steps")
	match(c.draft.Get("steps"), read, func(now, read *yamltree.Node) {
		if was := u.nodes[read]; was != nil {
			c.was[now], now.Place = was, was.Place
		}
	})
	// What was read has the short timeout, which a draft does not.
	limits := map[stepID]*yamltree.Node{}
	onEntries(s.Best.draft, s.isShortened, func(n *yamltree.Node) *yamltree.Node { limits[n.Keys[0]] = n.Get("timeout"); return n })
	c.draft = onEntries(c.draft, s.isShortened, func(n *yamltree.Node) *yamltree.Node { return n.With(limits[c.was[n.Keys[0]]], "timeout") })
	return c
}

// freezes reports whether unrolling would write down what a run has found out, and so keep a bug's effect without the bug.
// written is the block that stays around the instance, or the instance itself.
func (u *unroller) freezes(in, written *plan.Instance, stays bool) bool {
	if !stays && in.Op == grammar.Let {
		for i, name := range in.Step.Args.Keys {
			if readsResult(in, in.Step.Args.Items[i]) && !isResult(in.Scope, name.Text) {
				return true
			}
		}
	}
	if u.looping(written) {
		written = written.Block
	}
	for around := written; around != nil; around = around.Block {
		guards := around.Failed == u.failure && readsResult(around, around.Node.Get("if"))
		if guards || slices.ContainsFunc(around.Each.Names(), func(name string) bool {
			return readsResult(around, around.Each.Get(name)) && !isResult(around.Scope, name)
		}) {
			return true
		}
	}
	return false
}

// readsResult reports whether a value, which may be nil, reads a result.
func readsResult(in *plan.Instance, n *yamltree.Node) bool {
	return n != nil && slices.ContainsFunc(reads(in.Reader, n), func(p expr.Path) bool { return isResult(in.Scope, p[0].Name) })
}

// isResult reports whether a name stands for results, which keep a name when they are unrolled.
func isResult(scope *yamleval.Scope, name string) bool {
	b := scope.Find(name)
	return b != nil && b.Steps != nil && len(effects.Objects(b.Value)) > 0
}

// looping reports whether the instance is an item of an `each` that stays.
func (u *unroller) looping(in *plan.Instance) bool {
	return in.Each != nil && !u.unrolls(u.nodes[in.Key])
}

// whole reports whether the instance is a block that does more than its steps would alone.
func (u *unroller) whole(in *plan.Instance) bool {
	return in.Body != nil && (in.Codes != nil || in.Node.Get("expect") != nil || in.Planned == u.failure.Planned ||
		in.Op == grammar.Repeat && (in.Step.Args.Get("until") != nil || !u.unrolls(u.nodes[in.Key])))
}

// write gives an instance, or its whole loop. It gets a block of its own if it reads names that it no longer sees, or hides any.
func (u *unroller) write(in *plan.Instance) *yamltree.Node {
	step, as := in.Node.With(nil, "as"), in.Node.Get("as").Each()
	if !u.looping(in) {
		step = step.With(nil, "if").With(nil, "each").With(nil, "parallel").With(nil, "proc")
	}
	read := reads(in.Reader, step)
	if !u.looping(in) && in.Body == nil && in.Op != grammar.Assert {
		read, step = nil, step.Rewrite(func(n *yamltree.Node) *yamltree.Node { return u.concrete(in, n, &read) })
	}
	step = u.inherit(in, step)
	lets, prefix := u.lets(in, read), ""
	if lets != nil || slices.ContainsFunc(namesOf(step, true), func(name string) bool { return u.defined[name] > 0 }) {
		prefix = u.fresh("block") + "."
	}
	var names []*yamltree.Node
	for i, old := range as {
		name, result := u.fresh(old.Text), any(nil)
		if b := in.Scope.Find(old.Text); u.looping(in) && b != nil {
			u.lists[b], result = prefix+name == old.Text, b.Value
		} else if in.Named != nil {
			result = in.Named[min(i, len(in.Named)-1)]
		}
		for path, object := range effects.Objects(result) {
			u.names[object] = prefix + name + path
		}
		if names = append(names, yamltree.Plain(name)); in.Node.Get("as").Kind == yamltree.List {
			step = step.With(list(names), "as")
		} else {
			step = step.With(names[0], "as")
		}
	}
	if prefix == "" {
		return step
	}
	return block(prefix[:len(prefix)-1], append(lets, step))
}

// inherit gives a step the process and the timeout that it had from the blocks around it.
func (u *unroller) inherit(in *plan.Instance, step *yamltree.Node) *yamltree.Node {
	proc, about := in.Proc, in.Op.Process
	if u.looping(in) && in.Block != nil {
		proc = in.Block.Proc
	}
	placed := in.Body != nil || in.Handles == nil && !in.Op.Control || about != nil && in.Step.Args.Get(about.Name) == nil
	if placed && step.Get("proc") == nil && proc != scenario.MainProc {
		step = step.With(yamltree.Plain(proc), "proc")
	}
	for block := in.Block; block != nil && step.Get("timeout") == nil; block = block.Block {
		if block.Timeout > 0 {
			step = step.With(literal(block.Timeout, nil), "timeout")
		}
	}
	return step
}

// concrete gives a handle by its new name, and an expression by its value. One that reads a result stays, and adds to read.
func (u *unroller) concrete(in *plan.Instance, n *yamltree.Node, read *[]expr.Path) *yamltree.Node {
	uses := slices.DeleteFunc(slices.Clone(in.Handles), func(use yamleval.Use) bool { return use.Node.Place != n.Place })
	if len(uses) == 1 {
		return yamltree.Plain(u.names[uses[0].Object])
	} else if !n.HasExpression() {
		return n
	}
	paths := reads(in.Reader, n)
	if slices.ContainsFunc(paths, func(p expr.Path) bool { v, _ := in.Scope.Lookup(p[0].Name); return len(effects.Objects(v)) > 0 }) {
		*read = append(*read, paths...)
		return n
	}
	return literal(in.Reader.Value(n), nil)
}

// lets gives the old names that a step reads their old meanings.
func (u *unroller) lets(in *plan.Instance, read []expr.Path) (lets []*yamltree.Node) {
	var bound *yamltree.Node
	for _, path := range read {
		b, words := in.Scope.Find(path[0].Name), []string{path[0].Name}
		if b == nil || b.Steps == nil || u.lists[b] || b.Steps[0] > in.Planned.ID || b.Steps[0] == in.Planned.ID && u.looping(in) {
			continue // It is a var, or the step's own.
		}
		v := b.Value
		object, _ := v.(*exprvalue.Object)
		for ; object != nil && u.names[object] == "" && len(words) < len(path); object, _ = v.(*exprvalue.Object) {
			v, words = object.Fields[path[len(words)].Name], append(words, path[len(words)].Name)
		}
		if len(words) > 1 || u.names[object] != words[0] {
			bound = bound.With(literal(v, u.names), words...)
		}
	}
	for _, name := range bound.Names() {
		lets = append(lets, let(name, bound.Get(name)))
	}
	return lets
}
