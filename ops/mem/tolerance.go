package mem

import (
	"encoding/binary"
	"math"

	"scenariorunner/ops"
)

// tolerance lets an element be off by Atol + Rtol × |expected|.
type tolerance struct{ Atol, Rtol float64 }

// test gives a function that reports whether the elements at the start of two slices are close enough.
func (t tolerance) test(dtype ops.DType) func(actual, expected []byte) bool {
	le := binary.LittleEndian
	switch dtype {
	case ops.FP64:
		return func(a, e []byte) bool {
			return t.floats(math.Float64frombits(le.Uint64(a)), math.Float64frombits(le.Uint64(e)))
		}
	case ops.FP32:
		return func(a, e []byte) bool {
			return t.floats(float64(math.Float32frombits(le.Uint32(a))), float64(math.Float32frombits(le.Uint32(e))))
		}
	case ops.FP16, ops.BF16, ops.Int16, ops.Uint16:
		values := everyValue(dtype)
		return func(a, e []byte) bool { return t.floats(values[le.Uint16(a)], values[le.Uint16(e)]) }
	case ops.Int64, ops.Uint64, ops.Pointer, ops.Int32, ops.Uint32:
		return func(a, e []byte) bool { return t.integers(dtype.Decode(a), dtype.Decode(e)) }
	default:
		values := everyValue(dtype)
		return func(a, e []byte) bool { return t.floats(values[a[0]], values[e[0]]) }
	}
}

// everyValue lists the values of a dtype of one or two bytes, by their bits.
func everyValue(dtype ops.DType) []float64 {
	values := make([]float64, 1<<(8*dtype.Size()))
	for bits := range values {
		values[bits] = dtype.Decode([]byte{byte(bits), byte(bits >> 8)}).Float64()
	}
	return values
}

func (t tolerance) floats(actual, expected float64) bool {
	if distance := math.Abs(actual - expected); distance <= math.MaxFloat64 {
		return t.allows(distance, expected)
	}
	return actual == expected || math.IsNaN(actual) && math.IsNaN(expected)
}

// integers subtracts before it converts, since a float64 cannot tell large neighbours apart.
func (t tolerance) integers(actual, expected ops.Number) bool {
	low, high := actual, expected
	if high.Form < low.Form || high.Form == low.Form && (high.Int < low.Int || high.Uint < low.Uint) {
		low, high = high, low
	}
	distance := (uint64(high.Int) + high.Uint) - (uint64(low.Int) + low.Uint)
	return t.allows(float64(distance), expected.Float64())
}

func (t tolerance) allows(distance, expected float64) bool {
	return distance <= t.Atol+t.Rtol*math.Abs(expected)
}
