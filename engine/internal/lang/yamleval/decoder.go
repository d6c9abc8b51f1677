package yamleval

import (
	"reflect"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// The indexes of the fields of an [ops.Opt].
const (
	optValue = 0
	optIsSet = 1
)

// Gap is a field whose value only a run can give.
type Gap struct {
	Form  *grammar.Form
	Value reflect.Value
}

// Slot is a value as it is written, with its form. Field is the argument that holds the value, or nil.
type Slot struct {
	Node  *yamltree.Node
	Form  *grammar.Form
	Field *grammar.Field
}

// Subject names, in messages, the value that is being decoded.
type Subject struct {
	// Owner is an op, or a key of the language. Field is one of its arguments, or nil for the whole value.
	Owner string
	Field *grammar.Field
	// Key is where missing arguments are reported, if not at the value itself.
	Key *yamltree.Node
}

func (s Subject) String() string {
	if s.Field == nil {
		return s.Owner
	}
	// Below an argument, the names are joined by points: "mem.alloc's fill.file".
	if strings.Contains(s.Owner, "'s ") {
		return s.Owner + "." + s.Field.Name
	}
	return s.Owner + "'s " + s.Field.Name
}

// Decode fills dst, which has the form's type, from a node. Conditions, steps and
// free values are not decoded, since the engine reads them from their nodes.
func (r *Reader) Decode(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	if f.Optional {
		dst.Field(optIsSet).SetBool(true)
		dst = dst.Field(optValue)
	}
	if r.Link != nil {
		r.Slots = append(r.Slots, Slot{Node: n, Form: f, Field: about.Field})
	}

	// Compute the node's expressions.
	written := n
	switch f.Kind {
	case grammar.KindCondition, grammar.KindValue, grammar.KindSteps:
		return
	case grammar.Map:
		if f.Item.Kind == grammar.KindValue {
			r.IsMap(n, about)
			return
		}
		n = r.Resolve(n)
	case grammar.Text, grammar.Input, grammar.Output, grammar.Address:
		n = r.Text(n)
	default:
		n = r.Resolve(n)
	}
	if n != nil && f.IsHandleList() {
		n = r.listNamedBy(n)
	}
	if n == nil {
		r.Unknowns = append(r.Unknowns, Gap{Form: f, Value: dst})
		if f.Kind == grammar.Handle || f.IsHandleList() {
			r.noteUnknownHandle(f, written, about)
		}
		return
	}

	// Store the value, which is known by now.
	switch f.Kind {
	case grammar.Struct:
		r.decodeStruct(f, n, dst, about)
	case grammar.Union:
		r.decodeUnion(f, n, dst, about)
	case grammar.List:
		r.decodeList(f, n, dst, about)
	case grammar.Map:
		r.decodeMap(f, n, dst, about)
	case grammar.Handle:
		r.decodeHandle(f, n, dst, about)
	case grammar.Data:
		r.decodeData(f, written, n, dst, about)
	default:
		r.decodeScalar(f, n, dst, about)
	}
}

// Key decodes one key of a map whose form is f, into the variable that dst
// points to. It reports whether the key is there, with a sound and known value.
func (r *Reader) Key(f *grammar.Form, owner *yamltree.Node, key string, dst any) bool {
	n := owner.Get(key)
	if n == nil {
		return false
	}
	unknownsBefore := len(r.Unknowns)
	ok := r.decodeKnown(f.Field(key).Form, n, reflect.ValueOf(dst).Elem(), Subject{Owner: key})
	// Unknowns is for the gaps in an op's arguments, and this key is no argument.
	r.Unknowns = r.Unknowns[:unknownsBefore]
	return ok
}

// decodeKnown is Decode into a plain variable, even if the form is optional.
// It reports whether the value is sound and wholly known.
func (r *Reader) decodeKnown(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) bool {
	required := *f
	required.Optional = false
	diagnosticsBefore := r.Diagnostics.Added()
	unknownsBefore := len(r.Unknowns)
	r.Decode(&required, n, dst, about)
	return r.Diagnostics.Added() == diagnosticsBefore && len(r.Unknowns) == unknownsBefore
}

// IsMap reports whether a node is a map. It adds a diagnostic for any other value but null. The node may be nil.
func (r *Reader) IsMap(n *yamltree.Node, about Subject) bool {
	if n.IsNull() || n.Kind == yamltree.Broken {
		return false
	}
	if n.Kind != yamltree.Map {
		r.Errorf(n, "%s must be a map, not %s", about, Describe(n))
		return false
	}
	return true
}

// wrongKind reports a node that is not of the kind that its form takes.
func (r *Reader) wrongKind(f *grammar.Form, n *yamltree.Node, about Subject) {
	r.Errorf(n, "%s must be %s, not %s%s", about, f, Describe(n), r.expressionHint(n))
}

// expressionHint gives the end of a message about text that looks like an expression without its $(…), or "".
func (r *Reader) expressionHint(n *yamltree.Node) string {
	text, isText := n.Value.(string)
	if !isText || n.Computed {
		return ""
	}
	name, _, _ := strings.Cut(text, ".")
	if IsName(name) && r.Scope.Find(name) != nil {
		return ": to use that name's value, write $(" + text + ")"
	}
	if strings.HasPrefix(text, "$") || strings.Contains(text, " * ") {
		return ": an expression is written $(…)"
	}
	return ""
}

func (r *Reader) decodeList(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	if n.Kind != yamltree.List && !f.Single {
		r.wrongKind(f, n, about)
		return
	}
	items := n.Each()
	dst.Set(reflect.MakeSlice(f.Type, len(items), len(items)))
	for i, item := range items {
		r.Decode(f.Item, item, dst.Index(i), about)
	}
}

func (r *Reader) decodeMap(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	dst.Set(reflect.MakeMap(f.Type))
	if !r.IsMap(n, about) {
		return
	}
	for i, key := range n.Keys {
		item := reflect.New(f.Type.Elem()).Elem()
		r.Decode(f.Item, n.Items[i], item, Subject{Owner: about.String() + "." + key.Text})
		dst.SetMapIndex(reflect.ValueOf(key.Text).Convert(f.Type.Key()), item)
	}
}

func (r *Reader) decodeStruct(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	if n.Kind != yamltree.Map && !n.IsNull() {
		r.wrongKind(f, n, about)
		return
	}
	r.CheckKeys(f, n, about, "argument")
	owner := about.String()
	for _, field := range f.Fields {
		value := n.Get(field.Name)
		switch {
		case value == nil && field.Default == "":
			continue
		case value == nil:
			value = yamltree.Plain(field.Default)
			value.Place = n.Place
		case field.Trust != "" && !r.Trust && !r.switchesOff(field, value):
			r.Diagnostics.Addf(value.Place, "%s's %s %s, which needs --trust", owner, field.Name, field.Trust)
			continue
		}
		r.Decode(field.Form, value, dst.FieldByIndex(field.Index), Subject{Owner: owner, Field: field})
	}
}

// switchesOff reports whether a node leaves off a switch that is off by default, so that it needs no trust.
func (r *Reader) switchesOff(field *grammar.Field, n *yamltree.Node) bool {
	if field.Form.Kind != grammar.Bool || field.Default == "true" {
		return false
	}
	resolved := r.Resolve(n)
	if resolved == nil {
		// A run may turn it on, unless the step does not run.
		return r.Mode == Skimming
	}
	on, err := exprvalue.Bool(resolved.Value)
	return err == nil && !on
}
