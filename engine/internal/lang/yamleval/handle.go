package yamleval

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Use is a handle among a step's arguments. Object and Node are nil if it is unknown or has an error.
type Use struct {
	Field  *grammar.Field
	Object *exprvalue.Object
	Node   *yamltree.Node
	// Copied says that the op takes an [ops.Copy] of it.
	Copied bool
}

// pathOf reads text such as ws.slots as a path, or gives nil. Of conns[i].slots it gives the part before the index.
func pathOf(text string) expr.Path {
	text, _, _ = strings.Cut(text, "[")
	var path expr.Path
	offset := 0
	for name := range strings.SplitSeq(strings.TrimSpace(text), ".") {
		if !IsName(name) {
			return nil
		}
		path = append(path, expr.Segment{Name: name, Offset: offset})
		offset += len([]rune(name)) + 1
	}
	return path
}

func (r *Reader) handleFit(n *yamltree.Node) fit {
	if _, ok := n.Value.(*exprvalue.Object); ok {
		return fitHandle
	}
	path := pathOf(n.Text)
	if path == nil {
		return fitNone
	}
	if b := r.Scope.Find(path[0].Name); b != nil && isResult(b.Value) {
		return fitHandle
	}
	return fitAnyName
}

func (r *Reader) follow(n *yamltree.Node, path expr.Path) any {
	if strings.Contains(n.Text, "[") {
		v, _ := r.evaluate(n, yamltree.Piece{Text: n.Text})
		return v
	}
	r.link(path)
	b := r.Scope.Find(path[0].Name)
	v, err := path.Resolve(r.Scope)
	switch {
	case r.ignoresValue(b):
	case err == nil:
		return v
	case !errors.Is(err, expr.ErrUnknown):
		r.Diagnostics.Addf(placeOf(n, yamltree.Piece{}, err), "%v", err)
	}
	return exprvalue.Unknown{}
}

func (r *Reader) decodeHandle(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	use := Use{Field: about.Field, Copied: f.Copied}
	defer func() { r.Handles = append(r.Handles, use) }()

	v := n.Value
	if _, direct := v.(*exprvalue.Object); !direct {
		path := pathOf(n.Text)
		if path == nil || n.IsNull() {
			r.Errorf(n, "%s must be the name of %s, not %s", about, f, Describe(n))
			return
		}
		if v = r.follow(n, path); isUnknown(v) {
			return
		}
	}
	object, ok := v.(*exprvalue.Object)
	if !ok || !slices.ContainsFunc(object.Kinds, func(kind ops.Kind) bool { return slices.Contains(f.Kinds, kind) }) {
		r.Errorf(n, "%s must be %s, but %s is %s%s", about, f, NameOf(n), Describe(yamltree.FromValue(v, n.Place)), handlesIn(n, v, f))
		return
	}
	ref := dst.Addr().Interface().(ops.Reference)
	if *ref.Target() = object.Handle; object.Foreseen != nil {
		ref.Bind(object.Foreseen)
	}
	use.Object, use.Node = exprvalue.Original(object), n
}

// Origin gives a node as the source of a diagnostic, which names the case if the node is computed.
func (r *Reader) Origin(n *yamltree.Node) *yamltree.Node {
	return &yamltree.Node{Place: n.Place, Computed: n.HasExpression()}
}

// NameOf gives a handle's name, as the step spells it.
func NameOf(n *yamltree.Node) string {
	if n.Text == "" {
		return "this"
	}
	return `"` + n.Text + `"`
}

// handlesIn suggests the fields of a result that are handles of the wanted kind.
func handlesIn(n *yamltree.Node, v any, f *grammar.Form) string {
	fields, _ := exprvalue.Fields(v)
	var names []string
	for name, field := range fields {
		if object, ok := field.(*exprvalue.Object); ok && slices.Contains(object.Kinds, f.Kinds[0]) {
			names = append(names, n.Text+"."+name)
		}
	}
	if names == nil {
		return ""
	}
	slices.Sort(names)
	return ": did you mean " + grammar.Alternatives(names) + "?"
}
