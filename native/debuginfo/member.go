package debuginfo

import (
	"debug/dwarf"
	"encoding/binary"
	"fmt"
)

// Member is one scalar in a compound type.
type Member struct {
	Basic
	// Path leads to the member, as in ".box.corner[2]". It is "" for CUDA's half itself.
	Path   string
	Offset int64
	// Overlaid says that other members may share its bytes: it is a bit field, or lies in a union.
	Overlaid bool
	BitField bool
}

// mostBytes is the most that a kernel's parameters can take.
const mostBytes = 32 << 10

// layout collects the members of one type.
type layout struct {
	reader
	members []Member
	traits  Traits
	// visits counts down, and so bounds the work on a damaged file.
	visits int
	// unknown says that the members cannot be told.
	unknown bool
}

// members lists the scalars in a compound type of some size, or gives nil.
func (r reader) members(reference any, size int64) ([]Member, Traits) {
	if size > mostBytes {
		return nil, Traits{}
	}
	l := layout{reader: r, visits: 4 * mostBytes}
	l.add(reference, Member{}, 0)
	if l.unknown {
		return nil, Traits{}
	}
	for _, m := range l.members {
		outside := m.Offset < 0 || m.Size <= 0 || m.Size > size || m.Offset > size-m.Size
		if outside {
			return nil, Traits{}
		}
	}
	return l.members, l.traits
}

// add collects the scalars of a type that lies at some place.
func (l *layout) add(reference any, place Member, depth int) {
	l.visits--
	e, _ := l.underlying(reference)
	if e == nil || depth > mostDepth || l.visits < 0 {
		l.unknown = true
		return
	}
	place.Basic = l.basic(reference, 0)
	l.noteTraits(e, depth)
	// CUDA's half and a complex number are compounds that count as one member.
	isScalar := place.Kind != Compound || place.Half != "" || e.Tag == dwarf.TagBaseType
	switch {
	case isScalar:
		l.members = append(l.members, place)
	case e.Tag == dwarf.TagArrayType:
		l.addElements(e, place, depth)
	default:
		l.addFields(e, place, depth)
	}
}

func (l *layout) addElements(array *dwarf.Entry, place Member, depth int) {
	reference := array.Val(dwarf.AttrType)
	size := l.basic(reference, 0).Size
	length := l.length(array)
	for i := int64(0); i < length && !l.unknown; i++ {
		element := place
		element.Path = fmt.Sprintf("%s[%d]", place.Path, i)
		element.Offset += i * size
		l.add(reference, element, depth+1)
	}
}

func (l *layout) addFields(compound *dwarf.Entry, place Member, depth int) {
	for _, e := range l.children(compound) {
		name, _ := e.Val(dwarf.AttrName).(string)
		isField := e.Tag == dwarf.TagMember || e.Tag == dwarf.TagInheritance
		isStatic := e.Val(dwarf.AttrDeclaration) != nil
		if !isField || isStatic || l.unknown {
			continue
		}
		l.noteAlignment(e, depth+1)
		field := place
		field.Path += "." + name
		field.Offset += offsetOf(e)
		field.Overlaid = place.Overlaid || compound.Tag == dwarf.TagUnionType
		if bits, isBitField := e.Val(dwarf.AttrBitSize).(int64); isBitField {
			l.addBitField(e, field, bits)
		} else {
			l.add(e.Val(dwarf.AttrType), field, depth+1)
		}
	}
}

func (l *layout) addBitField(e *dwarf.Entry, field Member, bits int64) {
	field.Basic = l.basic(e.Val(dwarf.AttrType), 0)
	field.Overlaid = true
	field.BitField = true
	// Before DWARF 5, the offset is that of a whole value of the field's type.
	if first, has := e.Val(dwarf.AttrDataBitOffset).(int64); has {
		field.Offset += first / 8
		field.Size = (first%8 + bits + 7) / 8
	}
	l.members = append(l.members, field)
}

// offsetOf gives the offset of a field, which DWARF 2 spells as an addition.
func offsetOf(field *dwarf.Entry) int64 {
	const plusConstant = 0x23
	switch location := field.Val(dwarf.AttrDataMemberLoc).(type) {
	case int64:
		return location
	case []byte:
		if len(location) > 1 && location[0] == plusConstant {
			offset, _ := binary.Uvarint(location[1:])
			return int64(offset)
		}
	}
	return 0
}
