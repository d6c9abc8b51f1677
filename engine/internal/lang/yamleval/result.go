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
	object := &exprvalue.Object{Fields: make(map[string]any, len(f.Fields)+len(grammar.EveryResult.Fields))}
	for _, field := range f.Fields {
		if field.Each != "" || slices.Contains(omits, field.Name) {
			continue
		}
		item := v.FieldByIndex(field.Index)
		if field.Form.Optional {
			if !item.Field(1).Bool() {
				continue
			}
			item = item.Field(0)
		}
		if field.CutIf != "" && f.Field(field.CutIf).In(v).Bool() {
			object.Fields[field.Name] = exprvalue.Cut(field.Name)
		} else if field.Name != grammar.Self {
			object.Fields[field.Name] = resultValue(field.Form, item)
		} else if object.Handle = handleIn(item); object.Handle.ID != 0 {
			object.Kinds = field.Form.Kinds
		}
	}
	return object
}

func handleIn(ref reflect.Value) ops.Handle { return *ref.Addr().Interface().(ops.Reference).Target() }

func resultValue(f *grammar.Form, v reflect.Value) any {
	switch f.Kind {
	case grammar.Bool:
		return v.Bool()
	case grammar.Integer, grammar.Size:
		if !v.CanUint() {
			return int(v.Int())
		} else if v.Uint() <= math.MaxInt64 {
			return int(v.Uint())
		}
		return v.Uint()
	case grammar.Float:
		return v.Float()
	case grammar.Number:
		switch number := v.Interface().(ops.Number); number.Form {
		case ops.Unsigned:
			return number.Uint
		case ops.Floating:
			return number.Float
		case ops.Boolean:
			return number.Int != 0
		default:
			return int(number.Int)
		}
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

// Outline gives the result that a step will have, with every value unknown.
// Its handles are in the given process, and end with life.
func Outline(f *grammar.Form, omits []string, proc string, life *lifetime.Life) *exprvalue.Object {
	object := &exprvalue.Object{Fields: make(map[string]any, len(f.Fields)+len(grammar.EveryResult.Fields)), Handle: ops.Handle{Proc: proc}, Life: life}
	if f.Kind == grammar.Handle {
		object.Kinds = f.Kinds
	}
	for _, field := range f.Fields {
		switch {
		case field.Each != "" || slices.Contains(omits, field.Name):
		case field.Name == grammar.Self:
			object.Kinds = field.Form.Kinds
			object.Handle.Kind = object.Kinds[len(object.Kinds)-1]
		case field.Form.Kind == grammar.Struct || field.Form.Kind == grammar.Handle:
			object.Fields[field.Name] = Outline(field.Form, nil, proc, lifetime.New(life))
		default:
			object.Fields[field.Name] = exprvalue.Unknown{}
		}
	}
	return object
}

// Inherit gives the kinds of a result that lives within a parent. A view of a
// mapping is a mapping: within the same basic kind, the last of each list, it is all that its parent is.
func Inherit(own, parent []ops.Kind) []ops.Kind {
	if len(own) == 1 && len(parent) > 1 && own[0] == parent[len(parent)-1] {
		return parent
	}
	return own
}
