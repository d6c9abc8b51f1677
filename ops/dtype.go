package ops

import (
	"encoding/binary"
	"math"
)

// DType is the type of a buffer's elements, which are little-endian.
type DType string

// The types of element.
const (
	Bool    DType = "bool"
	Int8    DType = "int8"
	Uint8   DType = "uint8"
	Int16   DType = "int16"
	Uint16  DType = "uint16"
	Int32   DType = "int32"
	Uint32  DType = "uint32"
	Int64   DType = "int64"
	Uint64  DType = "uint64"
	FP8E4M3 DType = "fp8_e4m3"
	FP8E5M2 DType = "fp8_e5m2"
	FP16    DType = "fp16"
	BF16    DType = "bf16"
	FP32    DType = "fp32"
	FP64    DType = "fp64"
	Pointer DType = "pointer"
)

// Words implements [Enum].
func (DType) Words() ([]string, map[string]string) {
	words := []string{
		"bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
		"fp8_e4m3", "fp8_e5m2", "fp16", "bf16", "fp32", "fp64", "pointer",
	}
	return words, map[string]string{"fp8": "fp8_e4m3", "half": "fp16", "float": "fp32"}
}

// SharedKind implements [Shared].
func (DType) SharedKind() SharedKind {
	return SharedKind{
		Name: "dtype",
		Help: "A dtype is the type of a buffer's elements. " +
			"You may write `fp8` for `fp8_e4m3`, `half` for `fp16` and `float` for `fp32`.",
	}
}

// Size gives the bytes in one element.
func (d DType) Size() int64 {
	switch d {
	case Int16, Uint16, FP16, BF16:
		return 2
	case Int32, Uint32, FP32:
		return 4
	case Int64, Uint64, FP64, Pointer:
		return 8
	default:
		return 1
	}
}

// Decode gives the element at the start of data. Any bool but 0 is true.
func (d DType) Decode(data []byte) Number {
	var wide [8]byte
	copy(wide[:], data[:d.Size()])
	bits := binary.LittleEndian.Uint64(wide[:])
	if format, ok := d.floatFormat(); ok {
		return Number{Form: Floating, Float: format.decode(bits)}
	}
	switch {
	case d == Bool:
		return Number{Form: Boolean, Int: int64(min(bits, 1))}
	case d == Int8:
		return Number{Int: int64(int8(bits))}
	case d == Int16:
		return Number{Int: int64(int16(bits))}
	case d == Int32:
		return Number{Int: int64(int32(bits))}
	case d == Int64 || bits <= math.MaxInt64:
		return Number{Int: int64(bits)}
	default:
		return Number{Form: Unsigned, Uint: bits}
	}
}

// Encode stores n at the start of data. A floating-point type takes the nearest
// value, ties to even. A number out of the type's range, or a fraction for an
// integer type, is a mistake in the scenario.
func (d DType) Encode(data []byte, n Number) error {
	var bits uint64
	var fits bool
	if format, ok := d.floatFormat(); ok {
		bits, fits = format.encode(n.Float64())
	} else {
		bits, fits = d.integerBits(n)
	}
	if !fits {
		return Mistakef("", "%s is not a value of %s", n, d)
	}
	var wide [8]byte
	binary.LittleEndian.PutUint64(wide[:], bits)
	copy(data[:d.Size()], wide[:])
	return nil
}

// integerBits gives a number as an integer type holds it, and reports whether the type can.
func (d DType) integerBits(n Number) (bits uint64, fits bool) {
	// A whole number that is spelt as a float counts as that integer.
	if n.Form == Floating {
		switch f := n.Float; {
		case f != math.Trunc(f) || f < -(1<<63) || f >= 1<<64:
			return 0, false
		case f >= 1<<63:
			n = Number{Form: Unsigned, Uint: uint64(f)}
		default:
			n = Number{Int: int64(f)}
		}
	}
	if n.Form == Unsigned {
		return n.Uint, d == Uint64 || d == Pointer
	}
	var low, high int64 = 0, math.MaxInt64
	switch d {
	case Bool:
		high = 1
	case Int8:
		low, high = math.MinInt8, math.MaxInt8
	case Uint8:
		high = math.MaxUint8
	case Int16:
		low, high = math.MinInt16, math.MaxInt16
	case Uint16:
		high = math.MaxUint16
	case Int32:
		low, high = math.MinInt32, math.MaxInt32
	case Uint32:
		high = math.MaxUint32
	case Int64:
		low = math.MinInt64
	}
	return uint64(n.Int), low <= n.Int && n.Int <= high
}
