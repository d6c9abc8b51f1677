package ffi

import (
	"encoding/binary"
	"slices"
)

// libffi is given words alone, and this package decides where a struct's words go. libffi cannot describe
// unions, packed structs or 16-bit floats, and its versions differ in how they pass mixed structs.

// MostAlign is the widest alignment of a struct that can be passed by value. The stack has no wider one.
const MostAlign = 16

const wordSize = 8

// Argument is a scalar or a struct.
type Argument struct {
	Word
	// Struct, if set, takes the place of the word.
	Struct *Struct
}

// Struct is a struct that is passed by value.
type Struct struct {
	Bytes []byte
	// Fields lists its scalars, at any depth. Those of a union overlap.
	Fields []Field
	// Align is the struct's alignment, and MemberAlign the widest among its members.
	Align, MemberAlign int64
}

// Field is a scalar of at most 8 bytes within a struct.
type Field struct {
	Offset, Size int64
	IsFloat      bool
}

// bits gives up to 8 of the struct's bytes, as the low bits of a word.
func (s *Struct) bits(offset, size int64) uint64 {
	var word [wordSize]byte
	copy(word[:size], s.Bytes[offset:])
	return binary.LittleEndian.Uint64(word[:])
}

// words gives all the struct's bytes, as integers.
func (s *Struct) words() []Word {
	var words []Word
	for offset := int64(0); offset < int64(len(s.Bytes)); offset += wordSize {
		words = append(words, Word{Bits: s.bits(offset, wordSize)})
	}
	return words
}

// Copier copies bytes to memory that lasts for the call, aligned to [MostAlign], and gives their address.
type Copier func(data []byte) (address uint64, err error)

// convention is a processor's rules for passing arguments on Linux.
type convention struct {
	integerRegisters, floatRegisters int
	addStruct                        func(f *frame, s *Struct, copier Copier) error
}

var conventions = map[string]convention{
	"amd64": {integerRegisters: 6, floatRegisters: 8, addStruct: (*frame).addStructOnX86},
	"arm64": {integerRegisters: 8, floatRegisters: 8, addStruct: (*frame).addStructOnArm},
}

// Lower gives the words for [Library.Call] that put these arguments where a function expects them.
// architecture names its processor, as GOARCH does.
func Lower(architecture string, arguments []Argument, copier Copier) ([]Word, error) {
	c, known := conventions[architecture]
	if !known {
		return nil, errProcessor
	}
	f := frame{convention: c}
	for _, argument := range arguments {
		if argument.Struct == nil {
			f.add(argument.Word)
		} else if err := c.addStruct(&f, argument.Struct, copier); err != nil {
			return nil, err
		}
	}
	return f.words(), nil
}

// frame collects the contents of the registers and of the stack for one call.
type frame struct {
	convention
	integers, floats, stack []Word
}

// hasRoomFor reports whether enough registers of each sort are left for all the words.
func (f *frame) hasRoomFor(words ...Word) bool {
	integers, floats := len(f.integers), len(f.floats)
	for _, word := range words {
		if word.Class == Integer {
			integers++
		} else {
			floats++
		}
	}
	return integers <= f.integerRegisters && floats <= f.floatRegisters
}

// add puts each word into the next register of its sort, or else on the stack.
func (f *frame) add(words ...Word) {
	for _, word := range words {
		switch {
		case !f.hasRoomFor(word):
			f.stack = append(f.stack, Word{Bits: word.Bits})
		case word.Class == Integer:
			f.integers = append(f.integers, word)
		default:
			f.floats = append(f.floats, word)
		}
	}
}

// push puts a whole struct on the stack, at an alignment.
func (f *frame) push(s *Struct, align int64) {
	if align > wordSize && len(f.stack)%2 != 0 {
		f.stack = append(f.stack, Word{})
	}
	f.stack = append(f.stack, s.words()...)
}

// closeIntegers leaves no integer register for later arguments.
func (f *frame) closeIntegers() {
	for len(f.integers) < f.integerRegisters {
		f.integers = append(f.integers, Word{})
	}
}

// closeFloats leaves no floating-point register for later arguments.
func (f *frame) closeFloats() {
	for len(f.floats) < f.floatRegisters {
		f.floats = append(f.floats, Word{Class: Double})
	}
}

// words lists the frame's words in an order in which libffi puts each into its place.
func (f *frame) words() []Word {
	// The stack's words are integers, so they follow once all those registers are taken.
	if len(f.stack) > 0 {
		f.closeIntegers()
	}
	return slices.Concat(f.integers, f.floats, f.stack)
}
