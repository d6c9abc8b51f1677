package yamleval

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Unmet is a field of a result that is not as expected.
type Unmet struct {
	Place   source.Place
	Message string
	// Field is its name, and Actual its value.
	Field  string
	Actual any
}

// Expect checks a result of the form f against the value of `expect`. Before a
// run it only finds the errors in that value.
func (r *Reader) Expect(n *yamltree.Node, f *grammar.Form, result *exprvalue.Object, owner string) (unmet []Unmet) {
	if !r.IsMap(n, Subject{Owner: "expect"}) {
		return nil
	}
	for i, key := range n.Keys {
		if !r.Spend(key, 1) {
			break
		}
		name, rest, nested := strings.Cut(key.Text, ".")
		exprvalue.NoteRead(result, name)
		actual, present := result.Fields[name]
		field := f.Field(name)
		if field == nil {
			field = grammar.EveryResult.Field(name)
		}
		if present && field == nil {
			r.Diagnostics.Addf(key.Place, "expect cannot see the names that %s makes: put it on the step that makes %q, or use assert", owner, name)
			continue
		} else if !present {
			r.Diagnostics.Addf(key.Place, "the result of %s has no field %q%s", owner, name, source.Suggest(name, slices.Collect(maps.Keys(result.Fields))))
			continue
		}
		if cut, ok := actual.(exprvalue.Cut); ok {
			r.Diagnostics.Addf(key.Place, "%v", cut)
			continue
		}
		wanted := n.Items[i]
		if nested {
			wanted = &yamltree.Node{Kind: yamltree.Map, Place: key.Place, Keys: []*yamltree.Node{{Text: rest, Place: key.Place}}, Items: []*yamltree.Node{wanted}}
		}
		if inner, ok := actual.(*exprvalue.Object); ok {
			r.CheckExpectsSomething(key, wanted)
			for _, u := range r.Expect(wanted, field.Form, inner, owner+"'s "+name) {
				unmet = append(unmet, Unmet{u.Place, name + "." + u.Message, u.Field, u.Actual})
			}
		} else if expected, known := r.Expected(field, wanted); known && !isUnknown(actual) {
			for _, sibling := range f.Fields {
				if dtype, ok := result.Fields[sibling.Name].(string); ok && sibling.Form.Type == reflect.TypeFor[ops.DType]() {
					expected = rounded(field.Form, expected, ops.DType(dtype))
				}
			}
			if !same(actual, expected) {
				unmet = append(unmet, Unmet{key.Place, difference(name, actual, expected), name, actual})
			}
		}
	}
	return unmet
}

// CheckExpectsSomething reports a key, of a step or within its `expect`, that has no fields under it.
func (r *Reader) CheckExpectsSomething(key, fields *yamltree.Node) {
	if fields.IsNull() || fields.Kind == yamltree.Map && len(fields.Keys) == 0 {
		r.Diagnostics.Addf(key.Place, "%s is empty, so it checks nothing (its fields are indented under it)", key.Text)
	}
}

// Expected reads a value as the field's own type does, so that 4KiB, "half" and "7" mean what they do in arguments.
func (r *Reader) Expected(field *grammar.Field, n *yamltree.Node) (any, bool) {
	f := *field.Form
	f.Optional = false
	dst := reflect.New(f.Type).Elem()
	before, unknowns := r.Diagnostics.Added(), len(r.Unknowns)
	r.Decode(&f, n, dst, Subject{Owner: "expect", Field: field})
	if r.Diagnostics.Added() > before || len(r.Unknowns) > unknowns {
		return nil, false
	}
	return resultValue(&f, dst), true
}

// rounded gives floating-point elements as their dtype holds them, so that 0.1 means what it does in a fill.
func rounded(f *grammar.Form, v any, dtype ops.DType) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = rounded(f.Item, item, dtype)
		}
	case float64:
		var element [8]byte
		if f.Kind == grammar.Number && dtype.Encode(element[:], ops.Number{Form: ops.Floating, Float: v}) == nil {
			if held := dtype.Decode(element[:]); held.Form == ops.Floating {
				return held.Float
			}
		}
	}
	return v
}

func same(actual, expected any) bool {
	if items, ok := actual.([]any); ok {
		return slices.EqualFunc(items, expected.([]any), same)
	}
	a, aIsFloat := actual.(float64)
	b, bIsFloat := expected.(float64)
	return aIsFloat && bIsFloat && math.IsNaN(a) && math.IsNaN(b) || exprvalue.Equal(actual, expected)
}

func difference(name string, actual, expected any) string {
	if items, ok := actual.([]any); ok && len(items) == len(expected.([]any)) {
		for i, item := range items {
			if wanted := expected.([]any)[i]; !same(item, wanted) {
				return difference(fmt.Sprintf("%s[%d]", name, i), item, wanted)
			}
		}
	}
	return fmt.Sprintf("%s is %s, expected %s", name, exprvalue.Show(actual), exprvalue.Show(expected))
}
