package scenario

import (
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// readSteps reads the value of a key `steps`, which may be nil.
func (l *Loader) readSteps(n *yamltree.Node) []*Step {
	switch {
	case n == nil || n.Kind == yamltree.Broken:
		return nil
	case n.Kind == yamltree.Map:
		l.Diagnostics.Addf(n.Place, `steps must be a list: start each step with "- "`)
		return nil
	case n.Kind != yamltree.List:
		l.Diagnostics.Addf(n.Place, "steps must be a list, not %s", yamleval.Describe(n))
		return nil
	case len(n.Items) == 0:
		l.Diagnostics.Addf(n.Place, "steps is empty, so nothing would be tested")
	}
	steps := make([]*Step, len(n.Items))
	for i, item := range n.Items {
		steps[i] = l.readStep(item)
	}
	return steps
}

// readStep reads a step and the steps inside it. It gives a step even after a diagnostic.
func (l *Loader) readStep(n *yamltree.Node) *Step {
	s := &Step{Node: n, Key: n}
	switch {
	case n.Kind == yamltree.Broken || l.Diagnostics.Full():
		return s
	case n.Kind == yamltree.Scalar && l.Catalog.Op(n.Text) != nil:
		l.Diagnostics.Addf(n.Place, "put a colon after %s", n.Text)
		return s
	case n.Kind != yamltree.Map:
		l.Diagnostics.Addf(n.Place,
			"a step is an op with its arguments, as in `mem.alloc: {size: 4KiB}`, not %s", yamleval.Describe(n))
		return s
	}

	strayKeys := l.readStepKeys(s)
	l.checkEach(s)
	if s.Op == nil {
		l.reportMissingOp(s, strayKeys)
		return s
	}
	l.reportStrayKeys(s, strayKeys)

	switch s.Op {
	case grammar.Repeat:
		s.Body = l.readSteps(s.Args.Get("steps"))
	case grammar.Block:
		s.Body = l.readSteps(s.Args)
	}
	return s
}

// variantFor gives the op, or the variant of it that a step's arguments choose.
func variantFor(op *grammar.Op, args *yamltree.Node) *grammar.Op {
	for argument, variant := range op.Variants {
		if args.Get(argument) != nil {
			return variant
		}
	}
	return op
}

// readStepKeys finds a step's op, `each` and `parallel`. It gives the keys that are neither an op nor a key of steps.
func (l *Loader) readStepKeys(s *Step) []*yamltree.Node {
	var strayKeys []*yamltree.Node
	for i, key := range s.Node.Keys {
		value := s.Node.Items[i]
		op := l.Catalog.Op(key.Text)
		switch {
		case op == grammar.Block && s.Node.Key(grammar.Repeat.Name) != nil:
			// Beside repeat, `steps` is its argument with too little indentation, and no second op.
			strayKeys = append(strayKeys, key)
		case op != nil && s.Op != nil:
			l.Diagnostics.Addf(key.Place,
				`a step has one op, and this one has %s already: start a new step with "- "`, s.Op.Name)
		case op != nil:
			s.Op = variantFor(op, value)
			s.Key = key
			s.Args = value
		case grammar.Step.Field(key.Text) == nil:
			strayKeys = append(strayKeys, key)
		case key.Text == "each":
			s.Each = value
		case key.Text == "parallel":
			s.Parallel = value
		}
	}
	return strayKeys
}

func (l *Loader) checkEach(s *Step) {
	if s.Each == nil {
		if s.Parallel != nil {
			l.Diagnostics.Addf(s.Node.Key("parallel").Place,
				"parallel starts the items of an each together, and this step has no each")
		}
		return
	}
	switch {
	case s.Each.Kind == yamltree.Broken:
		// The value has its diagnostic already.
	case len(s.Each.Keys) == 0:
		l.Diagnostics.Addf(s.Each.Place, "each takes names with their lists, as in each: {i: [0, 1]}")
	case s.Op == grammar.Let:
		l.Diagnostics.Addf(s.Each.Place,
			"the names of this let would end with each item: put it first in a block of steps, and each beside that")
	}
}

// reportMissingOp reports a step without an op. If it has stray keys, one of them is taken for a misspelt op.
func (l *Loader) reportMissingOp(s *Step, strayKeys []*yamltree.Node) {
	if len(strayKeys) == 0 {
		l.Diagnostics.Addf(s.Node.Place,
			`this step has no op (if these keys belong to the step above, drop their "- ")`)
		return
	}
	// The op is the first key that is no typo for a key of steps, or else the first key.
	opKey := strayKeys[0]
	for _, key := range strayKeys {
		if source.Nearest(key.Text, grammar.Step.Names()) == "" {
			opKey = key
			break
		}
	}
	hint := source.Suggest(opKey.Text, l.Catalog.Names())
	if hint == "" {
		hint = " (`runner ops` lists them)"
	}
	l.Diagnostics.Addf(opKey.Place, "unknown op %q%s", opKey.Text, hint)
}

// reportStrayKeys reports the keys beside an op that no step has.
func (l *Loader) reportStrayKeys(s *Step, strayKeys []*yamltree.Node) {
	for _, key := range strayKeys {
		if l.Diagnostics.Full() {
			return
		}
		if s.Op.Args.Field(key.Text) == nil {
			hint := source.Suggest(key.Text, grammar.Step.Names())
			l.Diagnostics.Addf(key.Place, "a step has no key %q%s", key.Text, hint)
			continue
		}
		l.Diagnostics.Addf(key.Place, "%q is an argument of %s: indent it further, under the op", key.Text, s.Op.Name)
		// The arguments are not checked, since the misplaced argument would also be reported as missing.
		s.Args = &yamltree.Node{Kind: yamltree.Broken, Place: s.Args.Place}
	}
}
