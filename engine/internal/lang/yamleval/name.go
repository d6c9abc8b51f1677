package yamleval

import (
	"unicode"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/yamltree"
)

// IsName reports whether text is an identifier, in any script.
func IsName(text string) bool {
	for i, c := range text {
		allowed := c == '_' || unicode.IsLetter(c) || (i > 0 && unicode.IsDigit(c))
		if !allowed {
			return false
		}
	}
	return text != ""
}

// CheckName reports whether a node can be a name, and adds a diagnostic if not.
func (r *Reader) CheckName(n *yamltree.Node) bool {
	if !r.admit(n, PieceCost) {
		return false
	}
	if n.Kind != yamltree.Scalar || !IsName(n.Text) {
		r.Errorf(n, "%s cannot be a name: use letters, digits and _, and do not start with a digit", Describe(n))
		return false
	}
	if expr.IsKeyword(n.Text) || n.Text == "host" {
		r.Errorf(n, "%q cannot be a name: expressions use that word themselves", n.Text)
		return false
	}
	return true
}

// Define binds the name that a node spells, unless it is taken or cannot be a name.
func (r *Reader) Define(name *yamltree.Node, b *Binding) {
	if !r.CheckName(name) {
		return
	}
	if taken := r.Scope.Taken(name.Text); taken != nil {
		r.Diagnostics.Addf(name.Place, "the name %q is already taken, at line %d", name.Text, taken.Place.Line)
		return
	}
	b.Place = name.Place
	r.Scope.Set(name.Text, b)
}
