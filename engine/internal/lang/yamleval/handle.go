package yamleval

import (
	"reflect"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Use is a handle among a step's arguments. Object and Node are nil if nothing is known of it, or it has an error.
type Use struct {
	Field  *grammar.Field
	Object *exprvalue.Object
	Node   *yamltree.Node
	// Copied says that the op takes an [ops.Copy] of it.
	Copied bool
}

// pathOf reads text such as ws.slots as a path, or gives nil. For conns[i].slots it gives the part before the index.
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

// follow gives the value that a scalar names without a $(…). path is [pathOf] the scalar's text.
func (r *Reader) follow(n *yamltree.Node, path expr.Path) any {
	if strings.Contains(n.Text, "[") {
		// An index may be any expression.
		v, _ := r.evaluate(n, yamltree.Piece{Text: n.Text})
		return v
	}
	r.link(path)
	v, err := path.Resolve(r.Scope)
	if r.ignoresValue(r.Scope.Find(path[0].Name)) {
		return exprvalue.Unknown{}
	}
	if isMistake(err) {
		r.Diagnostics.Addf(placeOf(n, yamltree.Piece{}, err), "%v", err)
	}
	if err != nil {
		return exprvalue.Unknown{}
	}
	return v
}

// decodeHandle fills an [ops.Reference], and lists the handle in the reader's Handles even if it is unknown.
func (r *Reader) decodeHandle(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	object := r.findHandle(f, n, about)
	if object == nil {
		r.noteUnknownHandle(f, n, about)
		return
	}
	ref := dst.Addr().Interface().(ops.Reference)
	*ref.Target() = object.Handle
	if object.Foreseen != nil {
		ref.Bind(object.Foreseen)
	}
	use := Use{Field: about.Field, Object: exprvalue.Original(object), Node: n, Copied: f.Copied}
	r.Handles = append(r.Handles, use)
}

// findHandle gives the handle that a node holds or names. It gives nil if that is unknown, and after a diagnostic.
func (r *Reader) findHandle(f *grammar.Form, n *yamltree.Node, about Subject) *exprvalue.Object {
	v := n.Value
	if _, isComputed := v.(*exprvalue.Object); !isComputed {
		path := pathOf(n.Text)
		if path == nil || n.IsNull() {
			r.Errorf(n, "%s must be the name of %s, not %s", about, f, Describe(n))
			return nil
		}
		v = r.follow(n, path)
		if isUnknown(v) {
			return nil
		}
	}

	object, isResult := v.(*exprvalue.Object)
	if !isResult || !accepts(f, object) {
		actual := Describe(yamltree.FromValue(v, n.Place))
		r.Errorf(n, "%s must be %s, but %s is %s%s", about, f, NameOf(n), actual, suggestHandles(n, v, f))
		return nil
	}
	return object
}

// accepts reports whether a handle argument takes one of the object's kinds.
func accepts(f *grammar.Form, object *exprvalue.Object) bool {
	return slices.ContainsFunc(object.Kinds, func(kind ops.Kind) bool { return slices.Contains(f.Kinds, kind) })
}

// suggestHandles gives the end of a message, with the fields of v that are handles of the form's kind, or "".
func suggestHandles(n *yamltree.Node, v any, f *grammar.Form) string {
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
