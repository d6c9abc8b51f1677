package yamleval

import (
	"math"
	"reflect"
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lifetime"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Result gives a result struct as expressions see it, without the omitted fields.
func Result(f *grammar.Form, v reflect.Value, omits []string) *exprvalue.Object {
	object := newResult(f)
	for _, field := range f.Fields {
		if isLeftOut(field, omits) {
			continue
		}
		if field.Form.Optional && !v.FieldByIndex(field.Index).Field(optIsSet).Bool() {
			continue
		}
		isCut := field.CutIf != "" && f.Field(field.CutIf).In(v).Bool()
		switch {
		case isCut:
			object.Fields[field.Name] = exprvalue.Cut(field.Name)
		case field.Name == grammar.Self:
			object.Handle = handleIn(field.In(v))
			if object.Handle.ID != 0 {
				object.Kinds = field.Form.Kinds
			}
		default:
			object.Fields[field.Name] = resultValue(field.Form, field.In(v))
		}
	}
	return object
}

// newResult gives an object with room for the fields of a form, and for the fields that all results have.
func newResult(f *grammar.Form) *exprvalue.Object {
	return &exprvalue.Object{Fields: make(map[string]any, len(f.Fields)+len(grammar.EveryResult.Fields))}
}

// isLeftOut reports whether a result lacks a field. A field with a result for each item is named by `as` instead.
func isLeftOut(field *grammar.Field, omits []string) bool {
	return field.Each != "" || slices.Contains(omits, field.Name)
}

func handleIn(ref reflect.Value) ops.Handle {
	return *ref.Addr().Interface().(ops.Reference).Target()
}

// resultValue gives a field of a result struct as expressions see it.
func resultValue(f *grammar.Form, v reflect.Value) any {
	switch f.Kind {
	case grammar.Bool:
		return v.Bool()
	case grammar.Integer, grammar.Size:
		return integerValue(v)
	case grammar.Float:
		return v.Float()
	case grammar.Number:
		return numberValue(v.Interface().(ops.Number))
	case grammar.Data:
		return dataValue(v.Interface().(ops.Data))
	case grammar.List:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = resultValue(f.Item, v.Index(i))
		}
		return items
	case grammar.Struct:
		return Result(f, v, nil)
	case grammar.Handle:
		return &exprvalue.Object{Kinds: f.Kinds, Handle: handleIn(v)}
	case grammar.Duration:
		return v.Interface()
	default:
		return v.String()
	}
}

// integerValue gives an int64 or a uint64 as an int, if it fits.
func integerValue(v reflect.Value) any {
	switch {
	case !v.CanUint():
		return int(v.Int())
	case v.Uint() <= math.MaxInt64:
		return int(v.Uint())
	default:
		return v.Uint()
	}
}

func numberValue(number ops.Number) any {
	switch number.Form {
	case ops.Unsigned:
		return number.Uint
	case ops.Floating:
		return number.Float
	case ops.Boolean:
		return number.Int != 0
	default:
		return int(number.Int)
	}
}

// Outline gives the result that a step will have, with every value unknown.
// Its handles are in the given process, and end with life.
func Outline(f *grammar.Form, omits []string, proc string, life *lifetime.Life) *exprvalue.Object {
	object := newResult(f)
	object.Handle.Proc = proc
	object.Life = life
	if f.Kind == grammar.Handle {
		object.Kinds = f.Kinds
	}
	for _, field := range f.Fields {
		if isLeftOut(field, omits) {
			continue
		}
		switch {
		case field.Name == grammar.Self:
			object.Kinds = field.Form.Kinds
			object.Handle.Kind = object.Kinds[len(object.Kinds)-1]
		case field.Form.Kind == grammar.Struct || field.Form.Kind == grammar.Handle:
			object.Fields[field.Name] = Outline(field.Form, nil, proc, lifetime.New(life))
		case field.Form.IsHandleList():
			object.Fields[field.Name] = exprvalue.Unknown{}
			if object.Samples == nil {
				object.Samples = map[string]*exprvalue.Object{}
			}
			object.Samples[field.Name] = Outline(field.Form.Item, nil, proc, lifetime.New(life))
		default:
			object.Fields[field.Name] = exprvalue.Unknown{}
		}
	}
	return object
}

// OutlineParts adds to the outline of a result, whose form is f, what its stand-in knows of the handles in its fields.
// parts is as [ops.Composite] gives it.
func OutlineParts(result *exprvalue.Object, f *grammar.Form, parts map[string][]ops.Resource) {
	outlinePart := func(form *grammar.Form, standIn ops.Resource) *exprvalue.Object {
		part := Outline(form, nil, result.Handle.Proc, lifetime.New(result.Life))
		part.Foreseen = standIn
		return part
	}
	for _, field := range f.Fields {
		standIns, foreseen := parts[field.Name]
		_, present := result.Fields[field.Name]
		switch {
		case !foreseen || !present:
		case field.Form.Kind == grammar.List:
			items := make([]any, len(standIns))
			for i, standIn := range standIns {
				items[i] = outlinePart(field.Form.Item, standIn)
			}
			result.Fields[field.Name] = items
			delete(result.Samples, field.Name)
		case len(standIns) == 0:
			delete(result.Fields, field.Name)
		default:
			result.Fields[field.Name] = outlinePart(field.Form, standIns[0])
		}
	}
}

// Inherit gives the kinds of a result that lives within a parent. The last kind of each list is the basic kind.
// A result that has only its parent's basic kind gets all the parent's kinds, so that a view of a mapping is a mapping.
func Inherit(own, parent []ops.Kind) []ops.Kind {
	if len(own) == 1 && len(parent) > 1 && own[0] == parent[len(parent)-1] {
		return parent
	}
	return own
}
