// Package grammar describes the values that a scenario may hold, as read from the
// tagged structs that declare them. The JSON Schema, the checks and the
// reference are all made from these descriptions.
//
// The package is shared by the schema and the engine, and is not meant for other programs.
package grammar

import (
	"reflect"
	"slices"

	"scenariorunner/ops"
)

// Kind is the sort of a value.
type Kind uint8

// The kinds. KindCondition, KindValue and KindSteps belong to the language's own keys,
// and are read from the document, not decoded into their Go field.
const (
	Bool Kind = iota
	Integer
	Size
	Float
	Number
	Text
	Word
	Duration
	Address
	Input
	Output
	Handle
	List
	Struct
	Union
	KindName
	KindCondition
	KindValue
	KindSteps
	Map
	Data
)

// Form describes one value.
type Form struct {
	Kind Kind
	// Type is the Go type, inside the ops.Opt if Optional is set.
	Type     reflect.Type
	Optional bool
	// Min and Max bound an Integer, a Size or a Float. An Integer whose Type is a uint64 has all of its range.
	Min, Max int64
	// Words lists the values of a Word. Aliases maps other spellings to those values.
	Words   []string
	Aliases map[string]string
	// Kinds lists the kinds that a Handle or Data argument accepts, or that a Handle result has.
	Kinds []ops.Kind
	// Copied says that a Handle argument takes an [ops.Copy].
	Copied bool
	// Item is the form of a List's items or a Map's values.
	Item *Form
	// Single lets one item stand for a List of one.
	Single bool
	// Fields holds the keys of a Struct, or the alternatives of a Union.
	Fields []*Field
	// Groups lists the names in each either group. Exactly one group must be given.
	Groups [][]string
	// Shared is the shared kind that the Type declares, or nil.
	Shared *ops.SharedKind
}

// Field is one key of a Struct. The tags behind it are described in package ops.
type Field struct {
	Name, Help, Default string
	// Index is the Go field's place in its struct, for [reflect.Value.FieldByIndex].
	Index []int
	Form  *Form
	// Either names the field's either group.
	Either string
	// With names a field that must be given if this field is.
	With string
	// Trust, if set, says why the field needs --trust.
	Trust string
	// Beside names the fields next to which this field is an option, and chooses no either group.
	Beside []string
	// Each names the argument whose items this result field follows.
	Each string
	// CutIf names the result field that says whether this text is incomplete.
	CutIf string
	// From is the shared kind of the embedded struct that the field comes from, or nil.
	From *ops.SharedKind

	// traits holds the words of the `is` tag.
	traits []string
}

// Is reports whether the field's `is` tag has the word. Beside the words that
// package ops describes, the language's own keys may have these:
//   - blank: the key may stand with no value.
//   - single: one item may stand for a list.
//   - enough: the key may stand in place of all either groups.
//   - process: the key is the Process of its [Op].
func (f *Field) Is(word string) bool { return slices.Contains(f.traits, word) }

// In gives the field's value in its struct, without the [ops.Opt] around an optional value.
func (f *Field) In(owner reflect.Value) reflect.Value {
	if f.Form.Optional {
		return owner.FieldByIndex(f.Index).Field(0)
	}
	return owner.FieldByIndex(f.Index)
}

// Self is the name of the result field that holds the result's own handle.
const Self = "self"

// Required reports whether the field must always be given.
func (f *Field) Required() bool {
	return !f.Form.Optional && f.Default == "" && f.Either == ""
}

// Field finds a field by name, or gives nil.
func (f *Form) Field(name string) *Field {
	for _, field := range f.Fields {
		if field.Name == name {
			return field
		}
	}
	return nil
}

// IsHandleList reports whether the form is a list of handles, or of results that are handles.
func (f *Form) IsHandleList() bool {
	return f.Kind == List && (f.Item.Kind == Handle || f.Item.Field(Self) != nil)
}

// Names lists the fields' names.
func (f *Form) Names() []string {
	names := make([]string, len(f.Fields))
	for i, field := range f.Fields {
		names[i] = field.Name
	}
	return names
}

// Enough gives the name of the field that may stand in place of all either groups, or "".
func (f *Form) Enough() string {
	if field := f.fieldThatIs("enough"); field != nil {
		return field.Name
	}
	return ""
}

// fieldThatIs gives the first field whose `is` tag has the word, or nil.
func (f *Form) fieldThatIs(word string) *Field {
	for _, field := range f.Fields {
		if field.Is(word) {
			return field
		}
	}
	return nil
}
