package scenario

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// Step is one step as it is written.
type Step struct {
	// Node is the whole step, Key the op's name in it, and Args that key's value.
	Node, Key, Args *yamltree.Node
	// Op is nil if the step has an error that hides it.
	Op *grammar.Op
	// Body holds the steps of a repeat or a block.
	Body []*Step
	// Each and Parallel are the values of those keys, unless the program has an op of that name.
	Each, Parallel *yamltree.Node
}

// Place is where the step's op is named.
func (s *Step) Place() source.Place { return s.Key.Place }

// PlaceOf gives the place of an argument's value, or the step's if it has no such argument.
func (s *Step) PlaceOf(argument string) source.Place {
	if n := s.Args.Get(argument); n != nil {
		return n.Place
	}
	return s.Place()
}

// PlaceIn is PlaceOf for a line of the argument's text, from 1, if that is a literal block.
func (s *Step) PlaceIn(argument string, line int) source.Place {
	at := s.PlaceOf(argument)
	if line < 1 || !at.Starts("|") {
		return at
	}
	text := at.File.Line(int(at.Line) + line)
	return at.File.At(min(int(at.Line)+line, len(at.File.Lines())), 1+len(text)-len(strings.TrimLeft(text, " ")))
}

// ResultVaries reports whether the kind or the fields of what the step names may differ between items or cases.
func (s *Step) ResultVaries() bool {
	switch {
	case s.Op == nil || s.Op.Control || s.Each != nil || s.Node.Get("if") != nil:
		return true
	case s.Node.Get("error").HoldsExpression():
		return true // A step that fails gives none of its fields.
	default:
		return s.Op.Traits != nil && s.Args.HoldsExpression() // Its arguments may omit some.
	}
}

func (l *Loader) steps(n *yamltree.Node) []*Step {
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
		steps[i] = l.step(item)
	}
	return steps
}

func (l *Loader) step(n *yamltree.Node) *Step {
	s := &Step{Node: n, Key: n}
	switch {
	case n.Kind == yamltree.Broken || l.Diagnostics.Full():
		return s
	case n.Kind == yamltree.Scalar && l.Catalog.Op(n.Text) != nil:
		l.Diagnostics.Addf(n.Place, "put a colon after %s", n.Text)
		return s
	case n.Kind != yamltree.Map:
		l.Diagnostics.Addf(n.Place, "a step is an op with its arguments, as in `mem.alloc: {size: 4KiB}`, not %s", yamleval.Describe(n))
		return s
	}
	var strangers []*yamltree.Node
	for i, key := range n.Keys {
		switch op := l.Catalog.Op(key.Text); {
		case op == grammar.Block && slices.ContainsFunc(n.Keys, func(other *yamltree.Node) bool { return l.Catalog.Op(other.Text) == grammar.Repeat }):
			strangers = append(strangers, key)
		case op != nil && s.Op != nil:
			l.Diagnostics.Addf(key.Place, `a step has one op, and this one has %s already: start a new step with "- "`, s.Op.Name)
		case op != nil:
			s.Op, s.Key, s.Args = op, key, n.Items[i]
		case grammar.Step.Field(key.Text) == nil:
			strangers = append(strangers, key)
		case key.Text == "each":
			s.Each = n.Items[i]
		case key.Text == "parallel":
			s.Parallel = n.Items[i]
		}
	}
	l.checkEach(s)
	l.reportStrangers(s, strangers)
	switch s.Op {
	case grammar.Repeat:
		s.Body = l.steps(s.Args.Get("steps"))
	case grammar.Block:
		s.Body = l.steps(s.Args)
	}
	return s
}

func (l *Loader) checkEach(s *Step) {
	switch {
	case s.Each == nil && s.Parallel != nil:
		l.Diagnostics.Addf(s.Node.Key("parallel").Place, "parallel starts the items of an each together, and this step has no each")
	case s.Each == nil || s.Each.Kind == yamltree.Broken:
	case len(s.Each.Keys) == 0:
		l.Diagnostics.Addf(s.Each.Place, "each takes names with their lists, as in each: {i: [0, 1]}")
	case s.Op == grammar.Let:
		l.Diagnostics.Addf(s.Each.Place, "the names of this let would end with each item: put it first in a block of steps, and each beside that")
	}
}

// reportStrangers explains the keys of a step that are neither its op nor keys of every step.
func (l *Loader) reportStrangers(s *Step, keys []*yamltree.Node) {
	if s.Op == nil {
		if len(keys) == 0 {
			l.Diagnostics.Addf(s.Node.Place, `this step has no op (if these keys belong to the step above, drop their "- ")`)
			return
		}
		// The op is the key that is least like a typo for a step's own keys.
		i := max(slices.IndexFunc(keys, func(key *yamltree.Node) bool { return source.Nearest(key.Text, grammar.Step.Names()) == "" }), 0)
		hint := source.Suggest(keys[i].Text, l.Catalog.Names())
		if hint == "" {
			hint = " (`runner ops` lists them)"
		}
		l.Diagnostics.Addf(keys[i].Place, "unknown op %q%s", keys[i].Text, hint)
		return
	}
	misplaced := false
	for _, key := range keys {
		if l.Diagnostics.Full() {
			break
		}
		if s.Op.Args.Field(key.Text) == nil {
			l.Diagnostics.Addf(key.Place, "a step has no key %q%s", key.Text, source.Suggest(key.Text, grammar.Step.Names()))
			continue
		}
		misplaced = true
		l.Diagnostics.Addf(key.Place, "%q is an argument of %s: indent it further, under the op", key.Text, s.Op.Name)
	}
	if misplaced {
		s.Args = &yamltree.Node{Kind: yamltree.Broken, Place: s.Args.Place}
	}
}
