package c

import (
	"encoding/binary"
	"runtime"

	"scenariorunner/native/debuginfo"
	"scenariorunner/native/ffi"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
)

// wordsOf gives the words that pass the values to a function. The prototype may be nil.
func wordsOf(
	c ops.Call, values []argument.Value, p *debuginfo.Prototype, scratch *argument.Scratch,
) ([]ffi.Word, error) {
	for _, value := range values {
		if err := scratch.Place(c, value); err != nil {
			return nil, err
		}
	}
	return ffi.Lower(runtime.GOARCH, argumentsOf(values, p), func(data []byte) (uint64, error) {
		return scratch.Copy(c, "copy of a struct", data, ffi.MostAlign)
	})
}

func argumentsOf(values []argument.Value, p *debuginfo.Prototype) []ffi.Argument {
	arguments := make([]ffi.Argument, len(values))
	for i, value := range values {
		switch {
		case !value.IsStruct():
			arguments[i].Word = wordOf(value)
		case p != nil && i < len(p.Parameters) && p.Parameters[i].Members != nil:
			arguments[i].Struct = asDeclared(value, p.Parameters[i])
		default:
			arguments[i].Struct = asWritten(value)
		}
	}
	return arguments
}

// asWritten describes a struct by the members that the step gives.
func asWritten(v argument.Value) *ffi.Struct {
	s := &ffi.Struct{Bytes: v.Bytes, Align: int64(v.Align), MemberAlign: int64(v.MemberAlign)}
	for _, m := range v.Members {
		isFloat := classOf(m.DType) != ffi.Integer
		s.Fields = append(s.Fields, ffi.Field{Offset: m.Offset, Size: m.DType.Size(), IsFloat: isFloat})
	}
	return s
}

// asDeclared describes a struct by its parameter's members. The step's members may differ from those,
// as when it spells a union as an integer or a packed struct as bytes.
func asDeclared(v argument.Value, t debuginfo.Type) *ffi.Struct {
	s := &ffi.Struct{Bytes: v.Bytes, Align: t.Align, MemberAlign: t.MemberAlign}
	for _, m := range t.Members {
		if !m.BitField {
			isFloat := m.Kind == debuginfo.Floating
			s.Fields = append(s.Fields, ffi.Field{Offset: m.Offset, Size: m.Size, IsFloat: isFloat})
			continue
		}
		// A bit field counts as single bytes, since it may lie anywhere.
		for offset := m.Offset; offset < m.Offset+m.Size; offset++ {
			s.Fields = append(s.Fields, ffi.Field{Offset: offset, Size: 1})
		}
	}
	return s
}

func classOf(dtype ops.DType) ffi.Class {
	switch dtype {
	case ops.FP64:
		return ffi.Double
	case ops.FP32, ops.FP16, ops.BF16:
		return ffi.Float
	default:
		return ffi.Integer
	}
}

// wordOf gives a scalar's word. It extends a signed integer, so that a wider parameter gets the same number.
func wordOf(v argument.Value) ffi.Word {
	var wide [8]byte
	copy(wide[:], v.Bytes)
	if v.DType == ops.Int8 || v.DType == ops.Int16 || v.DType == ops.Int32 {
		return ffi.Word{Bits: uint64(v.DType.Decode(v.Bytes).Int)}
	}
	return ffi.Word{Bits: binary.LittleEndian.Uint64(wide[:]), Class: classOf(v.DType)}
}
