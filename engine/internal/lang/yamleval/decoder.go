package yamleval

import (
	"reflect"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
)

// Gap is a field whose value only a run can give.
type Gap struct {
	Form  *grammar.Form
	Value reflect.Value
}

// Slot is a value as it is written, with its form and the argument that holds it, which may be nil.
type Slot struct {
	Node  *yamltree.Node
	Form  *grammar.Form
	Field *grammar.Field
}

// Subject says in messages what is being decoded.
type Subject struct {
	// Owner is an op, or a key of the language. Field is the argument in it, or nil for all of them.
	Owner string
	Field *grammar.Field
	// Key is where missing arguments are reported, if not at the value itself.
	Key *yamltree.Node
}

func (s Subject) String() string {
	if s.Field == nil {
		return s.Owner
	} else if strings.Contains(s.Owner, "'s ") {
		return s.Owner + "." + s.Field.Name
	}
	return s.Owner + "'s " + s.Field.Name
}

// Decode fills dst, which has the form's type, from a node. The kinds that
// belong to the language alone are checked for their shape only.
func (r *Reader) Decode(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	if f.Optional {
		dst.Field(1).SetBool(true)
		dst = dst.Field(0)
	}
	if r.Link != nil {
		r.Slots = append(r.Slots, Slot{n, f, about.Field})
	}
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
	if n == nil {
		r.Unknowns = append(r.Unknowns, Gap{f, dst})
		if f.Kind == grammar.Handle {
			r.Handles = append(r.Handles, Use{Field: about.Field, Copied: f.Copied})
		}
		return
	}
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
	required := *f.Field(key).Form
	required.Optional = false
	diagnostics, unknowns := r.Diagnostics.Added(), len(r.Unknowns)
	r.Decode(&required, n, reflect.ValueOf(dst).Elem(), Subject{Owner: key})
	known := len(r.Unknowns) == unknowns
	r.Unknowns = r.Unknowns[:unknowns]
	return known && r.Diagnostics.Added() == diagnostics
}

// IsMap reports whether a node is a map, and reports a diagnostic unless it is that or nothing.
func (r *Reader) IsMap(n *yamltree.Node, about Subject) bool {
	if !n.IsNull() && n.Kind != yamltree.Map && n.Kind != yamltree.Broken {
		r.Errorf(n, "%s must be a map, not %s", about, Describe(n))
	}
	return n != nil && n.Kind == yamltree.Map
}

func (r *Reader) wrongKind(f *grammar.Form, n *yamltree.Node, about Subject) {
	hint := ""
	if text, ok := n.Value.(string); ok && !n.Computed {
		if root, _, _ := strings.Cut(text, "."); IsName(root) && r.Scope.Find(root) != nil {
			hint = ": to use that name's value, write $(" + text + ")"
		} else if strings.HasPrefix(text, "$") || strings.Contains(text, " * ") {
			hint = ": an expression is written $(…)"
		}
	}
	r.Errorf(n, "%s must be %s, not %s%s", about, f, Describe(n), hint)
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
	if dst.Set(reflect.MakeMap(f.Type)); !r.IsMap(n, about) {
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
	owner := about.String()
	fields := soleChoice(f, n)
	if fields == nil {
		r.CheckKeys(f, n, about, "argument")
		fields = f.Fields
	}
	for _, field := range fields {
		given := n.Get(field.Name)
		if given != nil && field.Trust != "" && !r.Trust && !r.switchesOff(field, given) {
			r.Diagnostics.Addf(given.Place, "%s's %s %s, which needs --trust", owner, field.Name, field.Trust)
			continue
		}
		if given == nil && field.Default != "" {
			given = &yamltree.Node{Place: n.Place, Text: field.Default, Value: exprvalue.Plain(field.Default)}
		}
		if given != nil {
			r.Decode(field.Form, given, dst.FieldByIndex(field.Index), Subject{Owner: owner, Field: field})
		}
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

// soleChoice gives the field of a map with one key, if the form is only a choice among such keys. The many others then cost nothing.
func soleChoice(f *grammar.Form, n *yamltree.Node) (chosen []*grammar.Field) {
	if len(n.Keys) != 1 || len(f.Groups) != len(f.Fields) {
		return nil
	}
	for i, field := range f.Fields {
		if field.With != "" || field.Beside != nil || field.Default != "" {
			return nil
		} else if field.Name == n.Keys[0].Text {
			chosen = f.Fields[i : i+1]
		}
	}
	return chosen
}

// CheckKeys reports the keys of a map that its form lacks, and those that it misses.
func (r *Reader) CheckKeys(f *grammar.Form, n *yamltree.Node, about Subject, noun string) {
	var meant []string
	for i, key := range n.Keys {
		// A map on an axis has a name for the case's id, and may still be passed whole.
		if f.Field(key.Text) != nil || n.Computed && key.Text == "name" || r.Diagnostics.Full() {
			continue
		}
		hint := source.Suggest(key.Text, f.Names())
		if before, _, glued := strings.Cut(key.Text, ":"); glued && n.Items[i].IsNull() {
			hint, meant = ": put a space after the colon", append(meant, before)
		} else if grammar.Step.Field(key.Text) != nil && about.Key != nil {
			hint = ": it stands beside the op, not among its arguments"
		}
		meant = append(meant, source.Nearest(key.Text, f.Names()))
		r.Errorf(key, "%s has no %s %q%s", about, noun, key.Text, hint)
	}
	has := func(name string) bool { return n.Get(name) != nil || slices.Contains(meant, name) }
	at := n
	if about.Key != nil {
		at = about.Key
	}
	var missing []string
	for _, field := range f.Fields {
		if field.Required() && !has(field.Name) {
			missing = append(missing, field.Name)
		}
		if field.With != "" && has(field.Name) && !has(field.With) && n.Get(field.Name) != nil {
			missing = append(missing, field.With+" to go with "+field.Name)
		}
	}
	if len(meant) == 0 {
		missing = append(missing, r.checkGroups(f, n, about)...)
	}
	if missing != nil {
		r.Errorf(at, "%s needs %s", about, strings.Join(slices.Compact(missing), " and "))
	}
}

// checkGroups reports keys of two either groups, and gives what is missing for one whole group.
func (r *Reader) checkGroups(f *grammar.Form, n *yamltree.Node, about Subject) (missing []string) {
	groups, given := f.Groups, func(name string) bool { return n.Get(name) != nil }
	var chosen *yamltree.Node
	for _, group := range groups {
		i := slices.IndexFunc(group, given)
		if i < 0 || slices.ContainsFunc(f.Field(group[i]).Beside, given) {
			continue
		}
		if chosen != nil {
			r.Errorf(n.Key(group[i]), "%s takes %s or %s, not both", about, chosen.Text, group[i])
			return nil
		}
		chosen = n.Key(group[i])
		missing = slices.DeleteFunc(slices.Clone(group), given)
	}
	if chosen != nil || groups == nil || f.Enough() != "" && n.Get(f.Enough()) != nil {
		return missing
	}
	choices := make([]string, len(groups))
	for i, group := range groups {
		choices[i] = strings.Join(group, " with ")
	}
	if f.Enough() != "" {
		choices = append(choices, f.Enough())
	}
	return []string{grammar.Alternatives(choices)}
}

func (r *Reader) decodeUnion(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	var best *grammar.Field
	bestFit := fitNone
	for _, field := range f.Fields {
		if fit := r.fit(field.Form, n); fit > bestFit {
			best, bestFit = field, fit
		}
	}
	if best == nil {
		r.wrongKind(f, n, about)
		return
	}
	r.Decode(best.Form, n, dst.FieldByIndex(best.Index), about)
}

// fit ranks how well a node suits one alternative of a union.
type fit uint8

const (
	fitNone fit = iota
	fitAnyWord
	fitAnyName
	fitNearWord
	fitShape
	fitWord
	fitHandle
)

func (r *Reader) fit(f *grammar.Form, n *yamltree.Node) fit {
	scalar := n.Kind == yamltree.Scalar && !n.IsNull()
	switch {
	case f.Kind == grammar.Union:
		best := fitNone
		for _, field := range f.Fields {
			best = max(best, r.fit(field.Form, n))
		}
		return best
	case f.Kind == grammar.List && n.Kind == yamltree.List, f.Kind == grammar.Struct && n.Kind == yamltree.Map:
		return fitShape
	case !scalar || f.Kind == grammar.List || f.Kind == grammar.Struct:
		return fitNone
	case f.Kind == grammar.Handle:
		return r.handleFit(n)
	case f.Kind == grammar.Word:
		if _, ok := Word(f, n.Text); ok {
			return fitWord
		} else if source.Nearest(n.Text, f.Words) != "" {
			return fitNearWord
		} else if _, text := n.Value.(string); text {
			return fitAnyWord
		}
		return fitNone
	case f.Kind == grammar.Address && !strings.Contains(n.Text, ":"):
		return fitAnyWord
	default:
		return fitShape
	}
}
