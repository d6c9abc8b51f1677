package ffi

import "slices"

// mostInRegisters is the size of the largest struct that goes into two registers.
const mostInRegisters = 2 * wordSize

// addStructOnX86 follows the System V ABI. A small struct takes a register for each of its words, if there is
// room for them all. Any other struct goes on the stack, and leaves the registers to later arguments.
func (f *frame) addStructOnX86(s *Struct, _ Copier) error {
	isMisaligned := func(field Field) bool { return field.Offset%field.Size != 0 }
	if len(s.Bytes) <= mostInRegisters && !slices.ContainsFunc(s.Fields, isMisaligned) {
		if words := s.classifiedWords(); f.hasRoomFor(words...) {
			f.add(words...)
			return nil
		}
	}
	f.push(s, s.Align)
	return nil
}

// classifiedWords gives a struct's words, as floats where they hold nothing else. It leaves out mere padding.
func (s *Struct) classifiedWords() []Word {
	var words []Word
	for i, word := range s.words() {
		hasFloat, hasInteger := false, false
		for _, field := range s.Fields {
			if field.Offset/wordSize == int64(i) {
				hasFloat = hasFloat || field.IsFloat
				hasInteger = hasInteger || !field.IsFloat
			}
		}
		if !hasInteger {
			word.Class = Double
		}
		if hasInteger || hasFloat {
			words = append(words, word)
		}
	}
	return words
}

// addStructOnArm follows AAPCS64. A struct that finds too few registers goes on the stack, and so do
// all later arguments of its sort. Only the alignment of its members counts.
func (f *frame) addStructOnArm(s *Struct, copier Copier) error {
	if floats := s.homogeneousFloats(); floats != nil {
		if f.hasRoomFor(floats...) {
			f.add(floats...)
		} else {
			f.closeFloats()
			f.push(s, s.MemberAlign)
		}
		return nil
	}
	if len(s.Bytes) > mostInRegisters {
		address, err := copier(s.Bytes)
		f.add(Word{Bits: address})
		return err
	}

	// A wide alignment asks for an even register.
	if s.MemberAlign > wordSize && len(f.integers)%2 != 0 {
		f.add(Word{})
	}
	if words := s.words(); f.hasRoomFor(words...) {
		f.add(words...)
	} else {
		f.closeIntegers()
		f.push(s, s.MemberAlign)
	}
	return nil
}

// homogeneousFloats gives a word for each float of a struct that consists of up to four floats of one size,
// with no padding. It gives nil for any other struct.
func (s *Struct) homogeneousFloats() []Word {
	const mostFloats = 4
	size := s.Fields[0].Size
	differs := func(field Field) bool { return !field.IsFloat || field.Size != size }
	if slices.ContainsFunc(s.Fields, differs) || int64(len(s.Bytes)) > mostFloats*size {
		return nil
	}
	var floats []Word
	for offset := int64(0); offset < int64(len(s.Bytes)); offset += size {
		if !slices.ContainsFunc(s.Fields, func(field Field) bool { return field.Offset == offset }) {
			return nil
		}
		floats = append(floats, Word{Bits: s.bits(offset, size), Class: Double})
	}
	return floats
}
