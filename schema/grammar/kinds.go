package grammar

import (
	"reflect"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// inferKinds fills in the kinds of each handle argument that has none: a Ref of an interface, with no `kind` tag.
// Such an argument takes every kind that an op gives and whose resource implements the interface.
func inferKinds(list []*Op, shared []*SharedForm) {
	var results, arguments []*Form
	for _, op := range list {
		results = append(results, op.Result.handles()...)
		arguments = append(arguments, op.Args.handles()...)
	}
	for _, kind := range shared {
		if !kind.IsResult {
			arguments = append(arguments, kind.Form.handles()...)
		}
	}
	for _, argument := range arguments {
		if argument.Kinds == nil {
			argument.Kinds = kindsImplementing(argument.resourceType(), results)
		}
	}
}

// kindsImplementing gives the kinds of the result handles whose resources implement an interface.
func kindsImplementing(wanted reflect.Type, results []*Form) []ops.Kind {
	var kinds []ops.Kind
	for _, result := range results {
		if len(result.Kinds) > 0 && result.resourceType().Implements(wanted) {
			kinds = append(kinds, result.Kinds[len(result.Kinds)-1]) // The last kind is the resource's own.
		}
	}
	if kinds == nil {
		// No op gives such a handle, but messages still need a word for it.
		return []ops.Kind{ops.Kind(strings.ToLower(wanted.Name()))}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// handles lists the Handles at any depth of the form.
func (f *Form) handles() []*Form {
	if f.Kind == Handle {
		return []*Form{f}
	}
	if f.Item != nil {
		return f.Item.handles()
	}
	var found []*Form
	for _, field := range f.Fields {
		found = append(found, field.Form.handles()...)
	}
	return found
}

// resourceType gives the T of a Handle's [ops.Ref].
func (f *Form) resourceType() reflect.Type {
	field, _ := f.Type.FieldByName("resource")
	return field.Type
}
