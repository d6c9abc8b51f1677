package debuginfo

import (
	"debug/dwarf"
	"slices"
	"strings"
)

// Traits are the facts about a compound, beside its members, that decide how it is passed.
type Traits struct {
	// Align is the alignment that the source asks for, anywhere in the compound, or 0.
	// MemberAlign leaves out an alignment that is asked for on the compound itself.
	Align, MemberAlign int64
	// HasVector says that it is or holds a vector, such as an __m128.
	HasVector bool
	// HasLifetime says that it is or holds a C++ class which its bytes alone cannot make:
	// one with a destructor, a constructor that copies or moves, or anything virtual.
	HasLifetime bool
	// OpenEnded says that it has an array of no length, which goes on past its size.
	OpenEnded bool
}

const (
	attrVector dwarf.Attr = 0x2107
	// defaultedInClass is the value of AttrDefaulted for "= default" on a function's first declaration.
	defaultedInClass = 1
)

// noteTraits looks at a type that lies at some depth within the compound.
func (l *layout) noteTraits(e *dwarf.Entry, depth int) {
	l.noteAlignment(e, depth)
	switch {
	case e.Val(attrVector) != nil:
		l.traits.HasVector = true
	case e.Tag == dwarf.TagArrayType && l.length(e) == 0:
		l.traits.OpenEnded = true
	case slices.ContainsFunc(l.children(e), func(part *dwarf.Entry) bool { return l.managesLifetime(e, part) }):
		l.traits.HasLifetime = true
	}
}

// noteAlignment looks at a type or a field.
func (l *layout) noteAlignment(e *dwarf.Entry, depth int) {
	align, _ := e.Val(dwarf.AttrAlignment).(int64)
	l.traits.Align = max(l.traits.Align, align)
	if depth > 0 {
		l.traits.MemberAlign = max(l.traits.MemberAlign, align)
	}
}

// managesLifetime reports whether a part of a class keeps that class from being copied as plain bytes.
func (r reader) managesLifetime(class, part *dwarf.Entry) bool {
	if virtuality, _ := part.Val(dwarf.AttrVirtuality).(int64); virtuality != 0 {
		return true
	}
	isCompilers := part.Val(dwarf.AttrArtificial) != nil || part.Val(dwarf.AttrDefaulted) == int64(defaultedInClass)
	if part.Tag != dwarf.TagSubprogram || isCompilers {
		return false
	}
	name, _ := part.Val(dwarf.AttrName).(string)
	className, _ := class.Val(dwarf.AttrName).(string)
	constructorName, _, _ := strings.Cut(className, "<")
	takesClass := func(parameter *dwarf.Entry) bool { return r.refersTo(parameter, class) }
	return strings.HasPrefix(name, "~") || name == constructorName && slices.ContainsFunc(r.children(part), takesClass)
}

// refersTo reports whether a parameter is a reference to a class.
func (r reader) refersTo(parameter, class *dwarf.Entry) bool {
	e, _ := r.underlying(parameter.Val(dwarf.AttrType))
	if e == nil || e.Tag != dwarf.TagReferenceType && e.Tag != dwarf.TagRvalueReferenceType {
		return false
	}
	target, _ := r.underlying(e.Val(dwarf.AttrType))
	return target != nil && target.Offset == class.Offset
}
