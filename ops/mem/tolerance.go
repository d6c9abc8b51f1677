package mem

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"scenariorunner/ops"
)

// tolerance lets an element be off by Atol + Rtol × |expected|, or by Ulp values of its dtype.
type tolerance struct {
	Atol, Rtol float64
	Ulp        int64
}

func (t tolerance) String() string {
	byValue := fmt.Sprintf("atol %g, rtol %g", t.Atol, t.Rtol)
	switch {
	case t.Ulp == 0:
		return byValue
	case t.Atol == 0 && t.Rtol == 0:
		return fmt.Sprintf("%d ulp", t.Ulp)
	default:
		return fmt.Sprintf("%d ulp and %s", t.Ulp, byValue)
	}
}

// test gives a function that reports whether the elements at the start of two slices are close enough.
func (t tolerance) test(dtype ops.DType) func(actual, expected []byte) bool {
	byValue := t.testValues(dtype)
	if t.Ulp == 0 {
		return byValue
	}
	rank := ranking(dtype)
	return func(actual, expected []byte) bool {
		a, aFinite := rank(actual)
		e, eFinite := rank(expected)
		return aFinite && eFinite && max(a, e)-min(a, e) <= uint64(t.Ulp) || byValue(actual, expected)
	}
}

// ranking gives a function that numbers a dtype's finite values in their order. 0 and -0 are one value.
func ranking(dtype ops.DType) func(element []byte) (rank uint64, finite bool) {
	const middle = 1 << 63
	size := dtype.Size()
	sign := uint64(1) << (8*size - 1)
	if dtype.ExponentBits() == 0 {
		var shift uint64
		if dtype.Decode(bytes.Repeat([]byte{0xff}, 8)).Int < 0 {
			shift = middle
		}
		return func(element []byte) (uint64, bool) {
			n := dtype.Decode(element)
			return uint64(n.Int) + n.Uint + shift, true
		}
	}
	infinity := sign - sign>>dtype.ExponentBits()
	if dtype == ops.FP8E4M3 {
		infinity = sign - 1 // It has only NaN there.
	}
	return func(element []byte) (uint64, bool) {
		var bits uint64
		for i, b := range element[:size] {
			bits |= uint64(b) << (8 * i)
		}
		magnitude := bits &^ sign
		if bits != magnitude {
			return middle - magnitude, magnitude < infinity
		}
		return middle + magnitude, magnitude < infinity
	}
}

func (t tolerance) testValues(dtype ops.DType) func(actual, expected []byte) bool {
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
