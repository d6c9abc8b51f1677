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

// This file writes one step of an unrolled draft, so that it means what it meant inside its blocks and loops.

// write gives an instance, or its whole loop, as a step.
// The step gets a block of its own if it reads names that it no longer sees, or if it hides any.
func (u *unroller) write(in *plan.Instance) *yamltree.Node {
	step := in.Node.With(nil, "as")
	looping := u.keepsLooping(in)
	if !looping {
		for _, key := range []string{"if", "each", "parallel", "proc"} {
			step = step.With(nil, key)
		}
	}
	read := reads(in.Reader, step)
	if !looping && in.Body == nil && in.Op != grammar.Assert {
		step, read = u.withValues(in, step)
	}
	step = u.withInherited(in, step)

	lets := u.letsFor(in, read)
	if lets == nil && !u.names.hasAny(u.namesWithin(in)) {
		return u.withNewNames(in, step, "")
	}
	block := u.names.fresh("block")
	return namedBlock(block, append(lets, u.withNewNames(in, step, block+".")))
}

// namesWithin lists the names that a written step defines inside itself.
func (u *unroller) namesWithin(in *plan.Instance) []string {
	step := u.checkedByID[u.id(in.Planned)]
	var names []string
	if u.keepsLooping(in) || u.staysWhole(in) {
		names = slices.Clone(step.Locals)
	}
	for _, inner := range step.Body {
		names = append(names, namesOf(withBody(inner)...)...)
	}
	return names
}

// withNewNames gives a step an `as` with names that are not taken. Later steps reach them behind the prefix.
func (u *unroller) withNewNames(in *plan.Instance, step *yamltree.Node, prefix string) *yamltree.Node {
	as := in.Node.Get("as")
	if as == nil {
		return step
	}
	var names []*yamltree.Node
	for i, old := range as.Each() {
		name := u.names.fresh(old.Text)
		names = append(names, yamltree.Plain(name))

		var result any
		if results := in.Scope.Find(old.Text); u.keepsLooping(in) && results != nil {
			u.keptLists[results] = prefix+name == old.Text
			result = results.Value
		} else if in.Named != nil {
			result = in.Named[min(i, len(in.Named)-1)]
		}
		for path, object := range effects.Objects(result) {
			u.resultNames[object] = prefix + name + path
		}
	}
	if as.Kind == yamltree.List {
		return step.With(list(names), "as")
	}
	return step.With(names[0], "as")
}

// withInherited gives a step the process and the timeout that it had from the blocks around it.
func (u *unroller) withInherited(in *plan.Instance, step *yamltree.Node) *yamltree.Node {
	proc := in.Proc
	if u.keepsLooping(in) && in.Block != nil {
		proc = in.Block.Proc
	}
	if step.Get("proc") == nil && proc != scenario.MainProc && takesProcKey(in) {
		step = step.With(yamltree.Plain(proc), "proc")
	}
	for block := in.Block; block != nil && step.Get("timeout") == nil; block = block.Block {
		if block.Timeout > 0 {
			step = step.With(literal(block.Timeout), "timeout")
		}
	}
	return step
}

// takesProcKey reports whether the `proc` key decides where a step runs, and not its handles or its arguments.
func takesProcKey(in *plan.Instance) bool {
	if about := in.Op.Process; about != nil {
		return in.Step.Args.Get(about.Name) == nil
	}
	return in.Body != nil || in.Handles == nil && !in.Op.Control
}

// withValues replaces a step's handles with their new names, and its expressions with their values.
// An expression that reads a result stays, and the paths that it reads are returned.
func (u *unroller) withValues(in *plan.Instance, step *yamltree.Node) (*yamltree.Node, []expr.Path) {
	var stillRead []expr.Path
	holdsResults := func(read expr.Path) bool {
		value, _ := in.Scope.Lookup(read[0].Name)
		return len(effects.Objects(value)) > 0
	}
	step = step.Rewrite(func(n *yamltree.Node) *yamltree.Node {
		handles := slices.DeleteFunc(slices.Clone(in.Handles), func(use yamleval.Use) bool {
			return use.Node.Place != n.Place
		})
		if len(handles) == 1 {
			return yamltree.Plain(u.resultNames[handles[0].Object])
		}
		namesList := len(handles) > 1 && n.Kind == yamltree.Scalar && !n.HasExpression()
		if namesList {
			var names []*yamltree.Node
			for _, use := range handles {
				names = append(names, yamltree.Plain(u.resultNames[use.Object]))
			}
			return list(names)
		}
		if !n.HasExpression() {
			return n
		}
		if paths := reads(in.Reader, n); slices.ContainsFunc(paths, holdsResults) {
			stillRead = append(stillRead, paths...)
			return n
		}
		return literal(in.Reader.Value(n))
	})
	return step, stillRead
}

// letsFor gives the lets that restore the old meanings of the names that a step reads.
func (u *unroller) letsFor(in *plan.Instance, read []expr.Path) []*yamltree.Node {
	var meanings *yamltree.Node
	for _, path := range read {
		binding := in.Scope.Find(path[0].Name)
		if !u.losesMeaning(in, binding) {
			continue
		}
		// A block's names are no result of their own, so the path is followed into them.
		value, words := binding.Value, []string{path[0].Name}
		object, _ := value.(*exprvalue.Object)
		for object != nil && u.resultNames[object] == "" && len(words) < len(path) {
			field := path[len(words)].Name
			value = object.Fields[field]
			words = append(words, field)
			object, _ = value.(*exprvalue.Object)
		}
		keptItsName := len(words) == 1 && u.resultNames[object] == words[0]
		if !keptItsName {
			meanings = meanings.With(literalWithResults(value, u.resultNames), words...)
		}
	}

	var lets []*yamltree.Node
	for _, name := range meanings.Names() {
		lets = append(lets, let(name, meanings.Get(name)))
	}
	return lets
}

// losesMeaning reports whether a name that a step reads, whose binding may be nil, is gone from the unrolled draft.
func (u *unroller) losesMeaning(in *plan.Instance, binding *yamleval.Binding) bool {
	if binding == nil || binding.Steps == nil || u.keptLists[binding] {
		return false // The name is a var, or it stays.
	}
	definer := binding.Steps[0]
	isStepsOwn := definer > in.Planned.ID || definer == in.Planned.ID && u.keepsLooping(in)
	return !isStepsOwn
}
