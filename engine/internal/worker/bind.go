package worker

import (
	"reflect"

	"scenariorunner/ops"
)

// bind gives each Ref in v its resource, and each Stream its reader. It adds the entries of the Refs to taken.
func (c *call) bind(v reflect.Value, l *argumentLayout, taken *[]*entry) error {
	switch {
	case l == nil:
	case l.isReference:
		return c.bindRef(v.Addr().Interface().(ops.Reference), taken)
	case l.isStream:
		if stream := v.Addr().Interface().(*ops.Stream); stream.ID != 0 {
			stream.Bind(remoteFile{call: c, id: stream.ID})
		}
	case l.item != nil:
		for i := range v.Len() {
			if err := c.bind(v.Index(i), l.item, taken); err != nil {
				return err
			}
		}
	default:
		for _, field := range l.fields {
			if err := c.bind(v.Field(field.index), field.layout, taken); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *call) bindRef(ref ops.Reference, taken *[]*entry) error {
	handle := *ref.Target()
	if handle.ID == 0 {
		return nil // The step has left the argument out.
	}
	if blank := ref.BlankCopy(); blank != nil {
		return c.bindCopy(ref, blank)
	}
	if handle.Proc != c.request.Proc {
		return nil // The handle is for the other end of a coordinated op.
	}

	e := c.table.byID[handle.ID]
	if e == nil {
		c.reply.Stale = handle.ID
		return ops.Errorf(ops.Stale, "the %s has been freed, closed or outgrown", handle.Kind)
	}
	if !ref.Bind(e.resource) {
		return ops.Mistakef("", "a %s cannot be used here", handle.Kind)
	}
	*taken = append(*taken, e)
	return nil
}

// argumentLayout says where a type holds Refs and Streams, at any depth. It is nil for a type that holds none.
type argumentLayout struct {
	isReference, isStream bool
	// item is for a slice or an array, and fields for a struct.
	item   *argumentLayout
	fields []fieldLayout
}

type fieldLayout struct {
	index  int
	layout *argumentLayout
}

// layouts remembers each type's layout.
type layouts map[reflect.Type]*argumentLayout

func (known layouts) of(t reflect.Type) *argumentLayout {
	if l, seen := known[t]; seen {
		return l
	}
	// The layout is stored before it is whole, so that a type which holds itself ends the recursion.
	l := new(argumentLayout)
	known[t] = l
	switch kind := t.Kind(); {
	case kind == reflect.Slice || kind == reflect.Array:
		l.item = known.of(t.Elem())
	case kind != reflect.Struct:
	case reflect.PointerTo(t).Implements(reflect.TypeFor[ops.Reference]()):
		l.isReference = true
	case t == reflect.TypeFor[ops.Stream]():
		l.isStream = true
	default:
		l.fields = known.ofFields(t)
	}

	holdsNothing := !l.isReference && !l.isStream && l.item == nil && l.fields == nil
	if holdsNothing {
		known[t] = nil
	}
	return known[t]
}

// ofFields gives the layouts of a struct's exported fields, as far as they hold Refs or Streams.
func (known layouts) ofFields(t reflect.Type) []fieldLayout {
	var fields []fieldLayout
	for i := range t.NumField() {
		field := t.Field(i)
		if !field.IsExported() {
			continue
		}
		if l := known.of(field.Type); l != nil {
			fields = append(fields, fieldLayout{index: i, layout: l})
		}
	}
	return fields
}
