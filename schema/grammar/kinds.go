package grammar

import (
	"reflect"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// inferKinds has each Ref of an interface with no kind tag take all the kinds that ops give and that implement it.
func inferKinds(list []*Op) {
	var given, taken []*Form
	for _, op := range list {
		given, taken = op.Result.handles(given), op.Args.handles(taken)
	}
	for _, f := range taken {
		if f.Kinds != nil {
			continue
		}
		for _, g := range given {
			if len(g.Kinds) > 0 && g.resource().Implements(f.resource()) {
				f.Kinds = append(f.Kinds, g.Kinds[len(g.Kinds)-1]) // The last is the resource's own.
			}
		}
		slices.Sort(f.Kinds)
		if f.Kinds = slices.Compact(f.Kinds); f.Kinds == nil {
			f.Kinds = []ops.Kind{ops.Kind(strings.ToLower(f.resource().Name()))}
		}
	}
}

// handles appends the Handles at any depth of the form.
func (f *Form) handles(found []*Form) []*Form {
	if f.Kind == Handle {
		return append(found, f)
	} else if f.Item != nil {
		return f.Item.handles(found)
	}
	for _, field := range f.Fields {
		found = field.Form.handles(found)
	}
	return found
}

// resource gives the T of a Handle's [ops.Ref].
func (f *Form) resource() reflect.Type {
	field, _ := f.Type.FieldByName("resource")
	return field.Type
}
