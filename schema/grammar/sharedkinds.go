package grammar

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"scenariorunner/ops"
)

// SharedForm is a kind of value that the reference describes once, with its form.
type SharedForm struct {
	ops.SharedKind
	Form *Form
	// IsResult says that the kind was found in a result, and in no argument.
	IsResult bool
}

// declaredKind gives the kind that a type declares, or nil. The kind's Whole is always set.
func declaredKind(t reflect.Type) *ops.SharedKind {
	kind, declares := sharedKindMethod(t)
	if !declares {
		return nil
	}
	if t.Kind() == reflect.Struct {
		// A struct that only inherits the method from an embedded struct has further keys, so it is not of that kind.
		for field := range t.Fields() {
			if inner, ok := sharedKindMethod(field.Type); field.Anonymous && ok && inner == kind {
				return nil
			}
		}
	}
	if kind.Whole == nil {
		kind.Whole = t
	}
	return &kind
}

func sharedKindMethod(t reflect.Type) (ops.SharedKind, bool) {
	shared, ok := reflect.TypeAssert[ops.Shared](reflect.New(t))
	if !ok {
		return ops.SharedKind{}, false
	}
	return shared.SharedKind(), true
}

// embeddedKind gives the kind of the embedded struct that a field of the owner comes from, or nil.
func embeddedKind(owner reflect.Type, index []int) *ops.SharedKind {
	for depth := 1; depth < len(index); depth++ {
		embedded := owner.FieldByIndex(index[:depth])
		if embedded.Tag != "" {
			return nil // The tag changes each field, so the kind's description would be wrong.
		}
		if kind := declaredKind(embedded.Type); kind != nil {
			return kind
		}
	}
	return nil
}

// sharedForms lists the shared kinds that the ops have, by name. It panics if two kinds have one name.
func sharedForms(list []*Op) []*SharedForm {
	found := kindsByName{}
	for _, op := range list {
		found.addAll(op.Args, argumentSide)
	}
	for _, op := range list {
		found.addAll(op.Result, resultSide)
	}

	var forms []*SharedForm
	for _, form := range found {
		forms = append(forms, form)
	}
	slices.SortFunc(forms, func(a, b *SharedForm) int { return cmp.Compare(a.Name, b.Name) })
	return forms
}

type kindsByName map[string]*SharedForm

// addAll adds the kinds at any depth of a form.
func (found kindsByName) addAll(f *Form, s side) {
	found.add(f.Shared, s)
	if f.Item != nil {
		found.addAll(f.Item, s)
	}
	for _, field := range f.Fields {
		found.add(field.From, s)
		found.addAll(field.Form, s)
	}
}

// add adds a kind, which may be nil, and the kinds within it.
func (found kindsByName) add(kind *ops.SharedKind, s side) {
	if kind == nil {
		return
	}
	if known := found[kind.Name]; known != nil {
		if known.SharedKind != *kind {
			panic(fmt.Sprintf("the kind name %q is taken by %s and %s", kind.Name, known.Whole, kind.Whole))
		}
		return
	}
	form := s.formOf(kind.Whole, "")
	found[kind.Name] = &SharedForm{SharedKind: *kind, Form: form, IsResult: s == resultSide}
	found.addAll(form, s)
}
