package worker

import (
	"reflect"

	"scenariorunner/ops"
)

// layout says where a type holds Refs and Streams, at any depth. It is nil for a type that holds none.
type layout struct {
	reference, stream bool
	item              *layout
	fields            []fieldLayout
}

type fieldLayout struct {
	index  int
	layout *layout
}

// layouts remembers each type's layout.
type layouts map[reflect.Type]*layout

func (known layouts) of(t reflect.Type) *layout {
	if l, seen := known[t]; seen {
		return l
	}
	// A type that holds itself meets this layout before it is whole.
	l := new(layout)
	known[t] = l
	switch kind := t.Kind(); {
	case kind == reflect.Slice || kind == reflect.Array:
		l.item = known.of(t.Elem())
	case kind != reflect.Struct:
	case reflect.PointerTo(t).Implements(reflect.TypeFor[ops.Reference]()):
		l.reference = true
	case t == reflect.TypeFor[ops.Stream]():
		l.stream = true
	default:
		for i := range t.NumField() {
			if field := t.Field(i); field.IsExported() && known.of(field.Type) != nil {
				l.fields = append(l.fields, fieldLayout{i, known[field.Type]})
			}
		}
	}
	if !l.reference && !l.stream && l.item == nil && l.fields == nil {
		known[t] = nil
	}
	return known[t]
}
