// Package yamleval gives the nodes of a scenario their values: it computes
// expressions, and decodes the outcome into the structs that ops declare.
// The same code serves the check, where some values are unknown, and the run.
package yamleval

import (
	"fmt"
	"iter"
	"maps"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
)

// Binding is the meaning of a name.
type Binding struct {
	Value any
	// Place is where the name was defined.
	Place source.Place
	// Steps holds the ids of the steps that may define the name, if the walk is recorded.
	Steps []int
	// Spelling is the node that gave the value, which keeps 1.10 from becoming 1.1.
	Spelling *yamltree.Node
	// Unusable, if set, says why the name has no value.
	Unusable string
	// Yields lets a later definition take the name.
	Yields bool
	// Joined says that an included file made the name.
	Joined bool
	// Result says that the `as` of a step made the name, even if it stands for an empty list.
	Result bool
	// Varies says that the value's kind or fields may differ between items or cases.
	Varies bool
	// Used records that something looked the name up.
	Used bool
}

// Scope holds the names of a case, a round or an included file. It belongs to one goroutine.
type Scope struct {
	// Open gives every undefined name an unknown value, for a file checked without its includer.
	Open   bool
	parent *Scope
	// shadows lets the names here hide the names of the parent.
	shadows bool
	names   map[string]*Binding
}

// Inner gives a scope whose names must differ from all names of the scopes around it.
func (s *Scope) Inner() *Scope {
	return &Scope{parent: s, Open: s.Open}
}

// Shadowing gives a scope whose names may hide the names of the scopes around it.
func (s *Scope) Shadowing() *Scope {
	return &Scope{parent: s, Open: s.Open, shadows: true}
}

// Find gives a name's binding, or nil.
func (s *Scope) Find(name string) *Binding {
	for ; s != nil; s = s.parent {
		if b := s.names[name]; b != nil {
			return b
		}
	}
	return nil
}

// Taken gives the binding that keeps a name from being defined here, or nil.
func (s *Scope) Taken(name string) *Binding {
	for ; s != nil; s = s.parent {
		if b := s.names[name]; b != nil && !b.Yields {
			return b
		}
		if s.shadows {
			break
		}
	}
	return nil
}

// Set binds a name in this scope, whether or not it is taken.
func (s *Scope) Set(name string, b *Binding) {
	if s.names == nil {
		s.names = map[string]*Binding{}
	}
	s.names[name] = b
}

// Own gives the names bound in this scope itself.
func (s *Scope) Own() iter.Seq2[string, *Binding] { return maps.All(s.names) }

// units are the names that every expression sees, unless the scenario hides them.
var units = map[string]int{"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}

func isUnit(name string) bool { return units[name] != 0 }

// Lookup gives a name's value, or an error for the author.
func (s *Scope) Lookup(name string) (any, error) {
	b := s.Find(name)
	switch {
	case b == nil && isUnit(name):
		return units[name], nil
	case b == nil && s.Open:
		return exprvalue.Unknown{}, nil
	case b == nil:
		return nil, fmt.Errorf("unknown name %q%s", name, source.Suggest(name, s.suggestions(name)))
	}
	b.Used = true
	if b.Unusable != "" {
		return nil, fmt.Errorf("%q has no value: %s", name, b.Unusable)
	}
	return b.Value, nil
}

// Spell implements [expr.Names].
func (s *Scope) Spell(path expr.Path, v any) string {
	var n *yamltree.Node
	if b := s.Find(path[0].Name); b != nil {
		n = b.Spelling
	}
	for _, segment := range path[1:] {
		n = n.Get(segment.Name)
	}
	return Spell(v, n)
}

// suggestions lists the names that the author of an unknown name may have meant, or nil if they are too many.
func (s *Scope) suggestions(unknown string) []string {
	var names []string
	for ; s != nil; s = s.parent {
		for name := range s.names {
			names = append(names, name)
			if len(names) > source.MostKnown {
				return nil
			}
		}
	}
	// A unit counts only if it is near, or else every list of known names would have the units too.
	for unit := range units {
		if source.Nearest(unknown, []string{unit}) != "" {
			names = append(names, unit)
		}
	}
	return names
}
