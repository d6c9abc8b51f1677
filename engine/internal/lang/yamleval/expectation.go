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
	// Field is the field's name, and Actual its value.
	Field  string
	Actual any
}

// Expect compares a result, whose form is f, with n, the value of `expect`. Before a run, it
// only finds the errors in that value. owner names the op or field that the result belongs to, in messages.
func (r *Reader) Expect(n *yamltree.Node, f *grammar.Form, result *exprvalue.Object, owner string) []Unmet {
	if !r.IsMap(n, Subject{Owner: "expect"}) {
		return nil
	}
	var unmet []Unmet
	for i, key := range n.Keys {
		if !r.Spend(key, 1) {
			break
		}
		name, wanted := unfoldKey(key, n.Items[i])
		field := r.expectedField(key, name, f, result, owner)
		if field == nil {
			continue
		}
		actual := result.Fields[name]

		// A field that has fields of its own takes a map like that of `expect`.
		if inner, ok := actual.(*exprvalue.Object); ok {
			r.CheckExpectsSomething(key, wanted)
			for _, innerUnmet := range r.Expect(wanted, field.Form, inner, owner+"'s "+name) {
				innerUnmet.Message = name + "." + innerUnmet.Message
				unmet = append(unmet, innerUnmet)
			}
			continue
		}

		// A key such as value.size picks one entry of a map, and leaves the others free.
		if field.Form.Kind == grammar.Data && name != key.Text {
			actual = entryAt(actual, strings.Split(key.Text, ".")[1:])
			name, wanted = key.Text, n.Items[i]
		}

		expected, known := r.Expected(field, wanted)
		if !known || isUnknown(actual) {
			continue
		}
		// A result that names a dtype holds elements, which are compared at that precision.
		for _, dtype := range dtypesIn(f, result) {
			expected = roundTo(dtype, field.Form, expected)
		}
		if !matches(actual, expected) {
			message := describeDifference(name, actual, expected)
			unmet = append(unmet, Unmet{Place: key.Place, Message: message, Field: name, Actual: actual})
		}
	}
	return unmet
}

// unfoldKey gives the field that a key of `expect` names, and its wanted value. It reads `a.b: 1` as `a: {b: 1}`.
func unfoldKey(key, value *yamltree.Node) (name string, wanted *yamltree.Node) {
	name, rest, nested := strings.Cut(key.Text, ".")
	if !nested {
		return name, value
	}
	return name, &yamltree.Node{
		Kind:  yamltree.Map,
		Place: key.Place,
		Keys:  []*yamltree.Node{{Text: rest, Place: key.Place}},
		Items: []*yamltree.Node{value},
	}
}

// entryAt gives the value at a path of keys in nested maps. It gives a [exprvalue.Hole] if there is none.
func entryAt(v any, keys []string) any {
	for _, key := range keys {
		if isUnknown(v) {
			return v
		}
		fields, _ := exprvalue.Fields(v)
		entry, present := fields[key]
		if !present {
			return exprvalue.Hole("absent")
		}
		v = entry
	}
	return v
}

// expectedField finds the named field of a result.
// For a field that `expect` cannot read, it reports a diagnostic at key and gives nil.
func (r *Reader) expectedField(
	key *yamltree.Node, name string, f *grammar.Form, result *exprvalue.Object, owner string,
) *grammar.Field {
	exprvalue.NoteRead(result, name)
	actual, present := result.Fields[name]
	if !present {
		hint := source.Suggest(name, slices.Collect(maps.Keys(result.Fields)))
		r.Diagnostics.Addf(key.Place, "the result of %s has no field %q%s", owner, name, hint)
		return nil
	}
	field := f.Field(name)
	if field == nil {
		field = grammar.EveryResult.Field(name)
	}
	if field == nil {
		r.Diagnostics.Addf(key.Place,
			"expect cannot see the names that %s makes: put it on the step that makes %q, or use assert", owner, name)
		return nil
	}
	if field.Form.IsHandleList() {
		const format = "expect cannot compare the handles in %s: use assert, with len(…) or an index"
		r.Diagnostics.Addf(key.Place, format, name)
		return nil
	}
	if cut, ok := actual.(exprvalue.Cut); ok {
		r.Diagnostics.Addf(key.Place, "%v", cut)
		return nil
	}
	return field
}

// CheckExpectsSomething reports a key, of a step or within its `expect`, that has no fields under it.
func (r *Reader) CheckExpectsSomething(key, fields *yamltree.Node) {
	isEmpty := fields.IsNull() || (fields.Kind == yamltree.Map && len(fields.Keys) == 0)
	if isEmpty && !r.Lenient {
		r.Diagnostics.Addf(key.Place, "%s is empty, so it checks nothing (its fields are indented under it)", key.Text)
	}
}

// Expected reads a value as the field's own type, so that 4KiB, "half" and "7" mean the same as in arguments.
// It reports whether the value is sound and known.
func (r *Reader) Expected(field *grammar.Field, n *yamltree.Node) (any, bool) {
	dst := reflect.New(field.Form.Type).Elem()
	if !r.decodeKnown(field.Form, n, dst, Subject{Owner: "expect", Field: field}) {
		return nil, false
	}
	return resultValue(field.Form, dst), true
}

// dtypesIn gives the values of a result's fields that are dtypes.
func dtypesIn(f *grammar.Form, result *exprvalue.Object) []ops.DType {
	var dtypes []ops.DType
	for _, field := range f.Fields {
		if field.Form.Type != reflect.TypeFor[ops.DType]() {
			continue
		}
		if name, known := result.Fields[field.Name].(string); known {
			dtypes = append(dtypes, ops.DType(name))
		}
	}
	return dtypes
}

// roundTo rounds floating-point elements to a dtype, so that 0.1 means the same as in a fill.
// It changes a list in place.
func roundTo(dtype ops.DType, f *grammar.Form, v any) any {
	if items, isList := v.([]any); isList {
		for i, item := range items {
			items[i] = roundTo(dtype, f.Item, item)
		}
		return items
	}
	float, isFloat := v.(float64)
	if !isFloat || f.Kind != grammar.Number {
		return v
	}
	var element [8]byte
	if err := dtype.Encode(element[:], ops.Number{Form: ops.Floating, Float: float}); err != nil {
		return v
	}
	held := dtype.Decode(element[:])
	if held.Form != ops.Floating {
		return v
	}
	return held.Float
}

// matches is [exprvalue.Equal], except that NaN matches NaN.
func matches(actual, expected any) bool {
	switch actual := actual.(type) {
	case []any:
		items, isList := expected.([]any)
		return isList && slices.EqualFunc(actual, items, matches)
	case map[string]any:
		fields, isMap := expected.(map[string]any)
		return isMap && maps.EqualFunc(actual, fields, matches)
	}
	if isNaN(actual) && isNaN(expected) {
		return true
	}
	return exprvalue.Equal(actual, expected)
}

func isNaN(v any) bool {
	float, isFloat := v.(float64)
	return isFloat && math.IsNaN(float)
}

// describeDifference words a mismatch. For two lists of the same length, it names the first item that differs.
func describeDifference(name string, actual, expected any) string {
	actualItems, _ := actual.([]any)
	expectedItems, _ := expected.([]any)
	if len(actualItems) == len(expectedItems) {
		for i, item := range actualItems {
			if !matches(item, expectedItems[i]) {
				return describeDifference(fmt.Sprintf("%s[%d]", name, i), item, expectedItems[i])
			}
		}
	}
	return fmt.Sprintf("%s is %s, expected %s", name, exprvalue.Show(actual), exprvalue.Show(expected))
}
