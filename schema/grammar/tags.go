package grammar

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

// kindsByType holds the types that have a kind of their own.
var kindsByType = map[reflect.Type]Kind{
	reflect.TypeFor[ops.Size]():       Size,
	reflect.TypeFor[ops.Number]():     Number,
	reflect.TypeFor[ops.Data]():       Data,
	reflect.TypeFor[time.Duration]():  Duration,
	reflect.TypeFor[ops.Address]():    Address,
	reflect.TypeFor[ops.InputFile]():  Input,
	reflect.TypeFor[ops.OutputFile](): Output,
	reflect.TypeFor[Name]():           KindName,
	reflect.TypeFor[Condition]():      KindCondition,
	reflect.TypeFor[Value]():          KindValue,
	reflect.TypeFor[Steps]():          KindSteps,
}

// kindsByShape gives the kind of every other type that a scenario can hold.
var kindsByShape = map[reflect.Kind]Kind{
	reflect.Bool:    Bool,
	reflect.Int64:   Integer,
	reflect.Uint64:  Integer,
	reflect.Float64: Float,
	reflect.String:  Text,
	reflect.Slice:   List,
	reflect.Struct:  Struct,
	reflect.Map:     Map,
}

// side says whether a type holds an op's arguments or its result. Its value is the tag that names the type's fields.
type side string

const (
	argumentSide side = "arg"
	resultSide   side = "result"
)

// formOf describes a type. tag is that of the struct field which has the type, or "". It panics on a type
// that scenarios cannot hold: that is a bug in an op's declaration, and shows when the program starts.
func (s side) formOf(t reflect.Type, tag reflect.StructTag) *Form {
	zero := reflect.New(t).Interface()
	if _, isOpt := zero.(interface{ IsOptional() }); isOpt {
		f := s.formOf(t.Field(0).Type, tag)
		f.Optional = true
		return f
	}

	f := &Form{Type: t, Min: tagInteger(tag, "min", 0), Max: tagInteger(tag, "max", math.MaxInt64)}
	// An argument is not negative unless its tag says so, but a result may be.
	if s == resultSide && t.Kind() != reflect.Uint64 {
		f.Min = math.MinInt64
	}
	if ref, isHandle := zero.(ops.Reference); isHandle {
		f.Kind = Handle
		f.Kinds = s.handleKinds(ref.StaticKind(), tag)
		f.Copied = ref.BlankCopy() != nil
		return f
	}
	if enum, isEnum := zero.(ops.Enum); isEnum {
		f.Words, f.Aliases = enum.Words()
	}

	f.Kind = kindOf(t)
	f.Shared = declaredKind(t)
	switch f.Kind {
	case Text:
		if words := tagList(tag, "enum"); words != nil {
			f.Words = words
			f.Shared = nil // The kind's description would list other words.
		}
		if f.Words != nil {
			f.Kind = Word
		}
	case Data:
		f.Kinds = s.handleKinds("", tag)
	case List, Map:
		f.Item = s.formOf(t.Elem(), tag)
		f.Single = slices.Contains(tagList(tag, "is"), "single")
	case Struct:
		s.addFields(f, tag)
		f.Groups = eitherGroups(f.Fields)
	}
	return f
}

func kindOf(t reflect.Type) Kind {
	if kind, ok := kindsByType[t]; ok {
		return kind
	}
	if kind, ok := kindsByShape[t.Kind()]; ok {
		return kind
	}
	panic(fmt.Sprintf("a scenario cannot hold a %s: see package ops for the types allowed", t))
}

// handleKinds gives the kinds of a handle, from its `kind` tag and the kind of its resource type, which may be "".
// For an argument, the tag replaces the type's kind. A result has both, the type's kind last.
func (s side) handleKinds(typeKind ops.Kind, tag reflect.StructTag) []ops.Kind {
	var kinds []ops.Kind
	for _, name := range tagList(tag, "kind") {
		kinds = append(kinds, ops.Kind(name))
	}
	if typeKind != "" && (kinds == nil || s == resultSide) {
		kinds = append(kinds, typeKind)
	}
	return kinds
}

// addFields describes the tagged fields of a struct. A struct whose fields have the tag `or` becomes a Union.
// outerTag is the tag of the field that holds the struct.
func (s side) addFields(f *Form, outerTag reflect.StructTag) {
	for _, goField := range reflect.VisibleFields(f.Type) {
		name, isNamed := goField.Tag.Lookup(string(s))
		_, isAlternative := goField.Tag.Lookup("or")
		if !isNamed && !isAlternative {
			continue
		}
		if isAlternative {
			f.Kind = Union
		}

		tag := goField.Tag
		outerKind, hasOuterKind := outerTag.Lookup("kind")
		topField := f.Type.Field(goField.Index[0])
		switch {
		case name == Self && hasOuterKind:
			// The field that holds a nested result may give that result's own handle a further kind.
			tag = reflect.StructTag("kind:" + strconv.Quote(outerKind))
		case topField.Anonymous:
			// The tag of an embedded struct applies to each of its fields, unless the field has the same key.
			tag += " " + topField.Tag
		}
		field := s.newField(name, goField, tag)
		field.From = embeddedKind(f.Type, goField.Index)
		f.Fields = append(f.Fields, field)
	}
}

func (s side) newField(name string, goField reflect.StructField, tag reflect.StructTag) *Field {
	field := &Field{
		Name:    name,
		Help:    tag.Get("help"),
		Default: tag.Get("default"),
		Index:   goField.Index,
		Form:    s.formOf(goField.Type, tag),
		Either:  tag.Get("either"),
		With:    tag.Get("with"),
		Trust:   tag.Get("trust"),
		Beside:  tagList(tag, "beside"),
		CutIf:   tag.Get("cutif"),
		traits:  tagList(tag, "is"),
	}
	if argument, ok := strings.CutPrefix(name, "each:"); ok {
		field.Each = argument
	}
	return field
}

// eitherGroups gives the names of the fields in each either group, in the order of their declaration.
func eitherGroups(fields []*Field) [][]string {
	var groups [][]string
	indexOfGroup := map[string]int{}
	for _, field := range fields {
		if field.Either == "" {
			continue
		}
		i, started := indexOfGroup[field.Either]
		if !started {
			i = len(groups)
			indexOfGroup[field.Either] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], field.Name)
	}
	return groups
}

// tagList gives the words of a tag that are separated by commas, or nil.
func tagList(tag reflect.StructTag, key string) []string {
	if text := tag.Get(key); text != "" {
		return strings.Split(text, ",")
	}
	return nil
}

// tagInteger gives the number in a tag, or the fallback if the tag is absent.
func tagInteger(tag reflect.StructTag, key string, fallback int64) int64 {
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
