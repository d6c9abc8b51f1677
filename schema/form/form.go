// Package form describes the values that a scenario may hold, as read from the
// tagged structs that declare them. The JSON Schema, the checks and the
// reference are all made from these descriptions.
//
// It is shared by the schema and the engine, and is not meant for other programs.
package form

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"scenariorunner/ops"
)

// Kind is the sort of a value.
type Kind uint8

// The kinds. Those from KindCondition on belong to the language's own keys, and
// are read from the document, not decoded into their Go field.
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
)

// Form describes one value.
type Form struct {
	Kind Kind
	// Type is the Go type, inside the ops.Opt if Optional is set.
	Type     reflect.Type
	Optional bool
	// Min and Max bound an Integer, a Size or a Float. An Integer whose Type is a uint64 has all of its range.
	Min, Max int64
	// Words and Aliases are those of a Word.
	Words   []string
	Aliases map[string]string
	// Kinds are those that a Handle argument accepts, or that a Handle result has.
	Kinds []ops.Kind
	// Copied says that a Handle argument takes an [ops.Copy].
	Copied bool
	// Item is the form of a List's items or a Map's values.
	Item *Form
	// Single lets one item stand for a List of one.
	Single bool
	// Fields are those of a Struct, or the alternatives of a Union.
	Fields []*Field
	// Groups lists the names in each either group, of which exactly one must be given.
	Groups [][]string
}

// Field is one key of a Struct. The tags behind it are described in package ops.
type Field struct {
	Name, Help, Default string
	Index               []int
	Form                *Form
	Either, With, Trust string
	// Beside names the fields next to which this one is no either group.
	Beside []string
	// Each names the argument whose items this result field follows.
	Each string
	is   []string
}

// Is reports whether the field's `is` tag has the word. The language's own keys
// may also be blank (they can stand with no value), single (one item stands for
// a list), enough (it excuses the either groups), process (as in [Op]) and yields (to an op of their name).
func (f *Field) Is(word string) bool { return slices.Contains(f.is, word) }

// In gives the field's value in its struct, from within its [ops.Opt] if it has one.
func (f *Field) In(owner reflect.Value) reflect.Value {
	if f.Form.Optional {
		return owner.FieldByIndex(f.Index).Field(0)
	}
	return owner.FieldByIndex(f.Index)
}

// Self is the name of the result field that holds the result's own handle.
const Self = "self"

// Required reports whether the field must always be given.
func (f *Field) Required() bool { return !f.Form.Optional && f.Default == "" && f.Either == "" }

// Field finds a field by name, or gives nil.
func (f *Form) Field(name string) *Field {
	for _, field := range f.Fields {
		if field.Name == name {
			return field
		}
	}
	return nil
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
	if i := slices.IndexFunc(f.Fields, func(field *Field) bool { return field.Is("enough") }); i >= 0 {
		return f.Fields[i].Name
	}
	return ""
}

func (f *Form) groups() [][]string {
	var tags []string
	var groups [][]string
	for _, field := range f.Fields {
		if field.Either == "" {
			continue
		}
		if i := slices.Index(tags, field.Either); i >= 0 {
			groups[i] = append(groups[i], field.Name)
		} else {
			tags, groups = append(tags, field.Either), append(groups, []string{field.Name})
		}
	}
	return groups
}

var kindsByType = map[reflect.Type]Kind{
	reflect.TypeFor[ops.Size]():       Size,
	reflect.TypeFor[ops.Number]():     Number,
	reflect.TypeFor[time.Duration]():  Duration,
	reflect.TypeFor[ops.Address]():    Address,
	reflect.TypeFor[ops.InputFile]():  Input,
	reflect.TypeFor[ops.OutputFile](): Output,
	reflect.TypeFor[Name]():           KindName,
	reflect.TypeFor[Condition]():      KindCondition,
	reflect.TypeFor[Value]():          KindValue,
	reflect.TypeFor[Steps]():          KindSteps,
}

var kindsByShape = map[reflect.Kind]Kind{
	reflect.Bool: Bool, reflect.Int64: Integer, reflect.Uint64: Integer, reflect.Float64: Float, reflect.String: Text,
	reflect.Slice: List, reflect.Struct: Struct, reflect.Map: Map,
}

// side is the tag that names a struct's fields.
type side string

const (
	argument side = "arg"
	result   side = "result"
)

// of describes a type. It panics on one that scenarios cannot hold: that is a
// bug in an op's declaration, and shows when the program starts.
func (s side) of(t reflect.Type, tag reflect.StructTag) *Form {
	zero := reflect.New(t).Interface()
	if _, ok := zero.(interface{ IsOptional() }); ok {
		f := s.of(t.Field(0).Type, tag)
		f.Optional = true
		return f
	}
	f := &Form{Type: t, Min: bound(tag, "min", 0), Max: bound(tag, "max", math.MaxInt64)}
	if s == result && t.Kind() != reflect.Uint64 {
		f.Min = math.MinInt64
	}
	if ref, ok := zero.(ops.Reference); ok {
		f.Kind, f.Kinds = Handle, s.handleKinds(ref.StaticKind(), tag)
		f.Copied = ops.BlankCopy(ref) != nil
		return f
	}
	if enum, ok := zero.(ops.Enum); ok {
		f.Words, f.Aliases = enum.Words()
	}
	var known bool
	if f.Kind, known = kindsByType[t]; known {
		return f
	}
	if f.Kind, known = kindsByShape[t.Kind()]; !known {
		panic(fmt.Sprintf("a scenario cannot hold a %s: see package ops for the types allowed", t))
	}
	switch f.Kind {
	case Text:
		if words := tagList(tag, "enum"); words != nil {
			f.Words = words
		}
		if f.Words != nil {
			f.Kind = Word
		}
	case List, Map:
		f.Item, f.Single = s.of(t.Elem(), tag), slices.Contains(tagList(tag, "is"), "single")
	case Struct:
		s.addFields(f, tag)
		f.Groups = f.groups()
	}
	return f
}

func (s side) handleKinds(own ops.Kind, tag reflect.StructTag) []ops.Kind {
	var kinds []ops.Kind
	for _, name := range tagList(tag, "kind") {
		kinds = append(kinds, ops.Kind(name))
	}
	if own != "" && (kinds == nil || s == result) {
		kinds = append(kinds, own)
	}
	return kinds
}

func (s side) addFields(f *Form, outer reflect.StructTag) {
	for _, sf := range reflect.VisibleFields(f.Type) {
		name, named := sf.Tag.Lookup(string(s))
		_, alternative := sf.Tag.Lookup("or")
		if !named && !alternative {
			continue
		}
		if alternative {
			f.Kind = Union
		}
		tag := sf.Tag
		if kind, ok := outer.Lookup("kind"); ok && name == Self {
			tag = reflect.StructTag("kind:" + strconv.Quote(kind))
		} else if embedder := f.Type.Field(sf.Index[0]); embedder.Anonymous {
			tag += " " + embedder.Tag
		}
		field := &Field{
			Name: name, Index: sf.Index, Form: s.of(sf.Type, tag),
			Help: tag.Get("help"), Default: tag.Get("default"),
			Either: tag.Get("either"), With: tag.Get("with"), Trust: tag.Get("trust"), Beside: tagList(tag, "beside"), is: tagList(tag, "is"),
		}
		if each, ok := strings.CutPrefix(name, "each:"); ok {
			field.Each = each
		}
		f.Fields = append(f.Fields, field)
	}
}

func tagList(tag reflect.StructTag, key string) []string {
	if text := tag.Get(key); text != "" {
		return strings.Split(text, ",")
	}
	return nil
}

func bound(tag reflect.StructTag, key string, fallback int64) int64 {
	text, ok := tag.Lookup(key)
	if !ok {
		return fallback
	}
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		panic(fmt.Sprintf("tag %s: %v", key, err))
	}
	return n
}
