package yamleval

import (
	"reflect"
	"slices"

	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// Memo holds what a step's arguments last decoded to, for the next round of a repeat.
type Memo struct {
	// args is invalid unless it follows from the text and the names alone.
	args    reflect.Value
	handles []Use
	names   []sighting
	// varies says that an expression or a file had a part in it.
	varies bool
}

// sighting is what a name stood for, or nil if it had no meaning.
type sighting struct {
	name    string
	binding *Binding
}

// DecodeAgain gives a pointer to the decoded arguments, which nothing may change. They are
// those of the last call, if that computed nothing and all its names stand for the same.
func (r *Reader) DecodeAgain(m *Memo, f *grammar.Form, t reflect.Type, n *yamltree.Node, about Subject) reflect.Value {
	if m.args.IsValid() && !slices.ContainsFunc(m.names, func(s sighting) bool { return r.Scope.Find(s.name) != s.binding }) {
		r.Handles = m.handles
		return m.args
	}
	*m, r.memo = Memo{names: m.names[:0]}, m
	args, before := reflect.New(t), r.Diagnostics.Added()
	r.Decode(f, n, args.Elem(), about)
	if r.memo = nil; !m.varies && len(r.Unknowns) == 0 && r.Diagnostics.Added() == before {
		m.args, m.handles = args, r.Handles
	}
	return args
}

// find is [Scope.Find] for a name on which the decoded value depends.
func (r *Reader) find(name string) *Binding {
	b := r.Scope.Find(name)
	if r.memo != nil {
		r.memo.names = append(r.memo.names, sighting{name, b})
	}
	return b
}

// vary says that the decoded value may differ from round to round.
func (r *Reader) vary() {
	if r.memo != nil {
		r.memo.varies = true
	}
}
