package debuginfo

import (
	"debug/dwarf"
	"strings"
)

// Kind is a sort of C type.
type Kind uint8

// The kinds.
const (
	Unknown Kind = iota
	Void
	Bool
	Signed
	Unsigned
	// Integer is an integer whose sign the compiler chooses: a plain char or an enum.
	Integer
	// Pointer is also a reference of C++.
	Pointer
	Floating
	// Code is a function, which a pointer may lead to.
	Code
	// Compound is a struct, a class, a union, an array, a vector or a complex number.
	Compound
)

// IsInteger reports whether values of the kind are whole numbers.
func (k Kind) IsInteger() bool { return k == Bool || k == Signed || k == Unsigned || k == Integer }

// Basic is a type without its parts.
type Basic struct {
	Kind Kind
	Size int64
	// Name is as the source spells it, without qualifiers.
	Name string
	// Half is "fp16" or "bf16" for a float of two bytes, and for CUDA's struct around one.
	Half string

	// origin and reference lead to the type's parts. They do not travel to another process.
	origin    reader
	reference any
}

// Type is the type of a parameter or a result.
type Type struct {
	Basic
	// Target is the type that a pointer leads to, and ReadOnly says that the target is const.
	Target   Basic
	ReadOnly bool
	// Members lists the scalars in a compound, at any depth. It is nil if they are not known.
	Members []Member
	Traits
}

// Scalars gives the members of a compound, or else the type itself. It gives nil if they are not known.
func (t Type) Scalars() []Member {
	if t.Kind == Compound || t.Kind == Unknown {
		return t.Members
	}
	return []Member{{Basic: t.Basic}}
}

// The encodings of DWARF's base types.
const (
	encodingBool         = 0x2
	encodingComplex      = 0x3
	encodingFloat        = 0x4
	encodingSigned       = 0x5
	encodingSignedChar   = 0x6
	encodingUnsigned     = 0x7
	encodingUnsignedChar = 0x8
	encodingUnicode      = 0x10
)

var kindsByEncoding = map[int64]Kind{
	encodingBool:         Bool,
	encodingComplex:      Compound,
	encodingFloat:        Floating,
	encodingSigned:       Signed,
	encodingSignedChar:   Signed,
	encodingUnsigned:     Unsigned,
	encodingUnsignedChar: Unsigned,
	encodingUnicode:      Unsigned,
}

var halvesByName = map[string]string{
	"_Float16":      "fp16",
	"__fp16":        "fp16",
	"__half":        "fp16",
	"__bf16":        "bf16",
	"__nv_bfloat16": "bf16",
}

const pointerSize = 8

// typeOf gives the type of a parameter, or of a function's result.
func (r reader) typeOf(owner *dwarf.Entry) Type {
	return r.basic(r.attribute(owner, dwarf.AttrType), 0).WithParts()
}

// WithParts gives the whole type: a pointer with its target, and a compound with its members.
// Call it only in the process that has read the debug information.
func (b Basic) WithParts() Type {
	t := Type{Basic: b}
	r := b.origin
	switch t.Kind {
	case Pointer:
		e, _ := r.underlying(b.reference)
		t.Target = r.basic(e.Val(dwarf.AttrType), 0)
		_, t.ReadOnly = r.underlying(e.Val(dwarf.AttrType))
	case Compound:
		t.Members, t.Traits = r.members(b.reference, t.Size)
	}
	return t
}

// underlying gives a type without its typedefs and qualifiers, or nil, and whether a qualifier was const.
func (r reader) underlying(reference any) (e *dwarf.Entry, constant bool) {
	for range mostDepth {
		e = r.entry(reference)
		isWrapper := e != nil && (e.Tag == dwarf.TagTypedef || isQualifier(e.Tag))
		if !isWrapper {
			return e, constant
		}
		if e.Tag == dwarf.TagConstType {
			constant = true
		}
		reference = e.Val(dwarf.AttrType)
	}
	return nil, constant
}

func isQualifier(tag dwarf.Tag) bool {
	return tag == dwarf.TagConstType || tag == dwarf.TagVolatileType ||
		tag == dwarf.TagRestrictType || tag == dwarf.TagAtomicType
}

// basic describes the type that the value of a type attribute refers to.
func (r reader) basic(reference any, depth int) Basic {
	b := r.describe(reference, depth)
	b.origin = r
	b.reference = reference
	return b
}

func (r reader) describe(reference any, depth int) Basic {
	if reference == nil {
		return Basic{Kind: Void, Name: "void"}
	}
	e := r.entry(reference)
	if e == nil || depth > mostDepth {
		return Basic{Name: "?"}
	}
	inner := func() Basic { return r.basic(e.Val(dwarf.AttrType), depth+1) }
	if isQualifier(e.Tag) {
		return inner()
	}
	name, _ := e.Val(dwarf.AttrName).(string)
	size, _ := e.Val(dwarf.AttrByteSize).(int64)
	switch e.Tag {
	case dwarf.TagTypedef:
		named := inner()
		named.Name = name
		return named
	case dwarf.TagBaseType:
		encoding, _ := e.Val(dwarf.AttrEncoding).(int64)
		kind := kindsByEncoding[encoding]
		if name == "char" {
			kind = Integer
		}
		return Basic{Kind: kind, Size: size, Name: name, Half: halvesByName[name]}
	case dwarf.TagEnumerationType:
		return Basic{Kind: Integer, Size: size, Name: "enum " + name}
	case dwarf.TagPointerType:
		spelt := strings.Replace(inner().Name+" *", "* *", "**", 1)
		return Basic{Kind: Pointer, Size: pointerSize, Name: spelt}
	case dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		return Basic{Kind: Pointer, Size: pointerSize, Name: inner().Name + " &"}
	case dwarf.TagSubroutineType:
		return Basic{Kind: Code, Name: "function"}
	case dwarf.TagStructType, dwarf.TagClassType:
		return Basic{Kind: Compound, Size: size, Name: "struct " + name, Half: halvesByName[name]}
	case dwarf.TagUnionType:
		return Basic{Kind: Compound, Size: size, Name: "union " + name}
	case dwarf.TagArrayType:
		element := inner()
		return Basic{Kind: Compound, Size: element.Size * r.length(e), Name: element.Name + "[]"}
	default:
		return Basic{Size: size, Name: "?"}
	}
}

// length counts the elements of an array, in all its dimensions.
func (r reader) length(array *dwarf.Entry) int64 {
	length := int64(1)
	for _, dimension := range r.children(array) {
		count, _ := dimension.Val(dwarf.AttrCount).(int64)
		if last, bounded := dimension.Val(dwarf.AttrUpperBound).(int64); bounded {
			count = last + 1
		}
		length *= count
	}
	return length
}
