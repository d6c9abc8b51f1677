package scenario

import (
	"strconv"
	"strings"

	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// Step is one step as it is written.
type Step struct {
	// Node is the whole step, Key the op's name in it, and Args that key's value.
	Node, Key, Args *yamltree.Node
	// Op is nil if the step is too wrong to tell its op.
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
	place := s.Place()
	n := s.Args
	// An expression has no parts, so the place may be that of an outer part.
	for part := range strings.FieldsFuncSeq(argument, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		n = partOf(n, part)
		if n == nil {
			break
		}
		place = n.Place
	}
	return place
}

// partOf gives the value of a map's key, or the item of a list whose index is spelt out, or nil.
func partOf(n *yamltree.Node, part string) *yamltree.Node {
	index, err := strconv.ParseUint(part, 10, 31)
	if err == nil && n != nil && n.Kind == yamltree.List && int(index) < len(n.Items) {
		return n.Items[index]
	}
	return n.Get(part)
}

// PlaceIn gives the place of a line, from 1, of an argument that is a literal block. Otherwise it is PlaceOf.
func (s *Step) PlaceIn(argument string, line int) source.Place {
	at := s.PlaceOf(argument)
	if line < 1 || !at.Starts("|") {
		return at
	}
	number := int(at.Line) + line
	text := at.File.Line(number)
	indent := len(text) - len(strings.TrimLeft(text, " "))
	return at.File.At(min(number, len(at.File.Lines())), 1+indent)
}

// ResultVaries reports whether the kind or the fields of the step's result may differ between items or cases.
func (s *Step) ResultVaries() bool {
	switch {
	case s.Op == nil || s.Op.Control || s.Each != nil || s.Node.Get("if") != nil:
		return true
	case s.Node.Get("error").HoldsExpression():
		return true // A step that fails gives none of its fields.
	default:
		return s.Op.Traits != nil && s.Args.HoldsExpression() // The arguments may omit some fields.
	}
}
