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
			Help: tag.Get("help"), Default: tag.Get("default"), CutIf: tag.Get("cutif"),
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
