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
	rank := integerRanking(dtype)
	if dtype.ExponentBits() > 0 {
		rank = floatRanking(dtype)
	}
	return func(actual, expected []byte) bool {
		actualRank, actualFinite := rank(actual)
		expectedRank, expectedFinite := rank(expected)
		distance := max(actualRank, expectedRank) - min(actualRank, expectedRank)
		if actualFinite && expectedFinite && distance <= uint64(t.Ulp) {
			return true
		}
		return byValue(actual, expected)
	}
}

// ranking numbers a dtype's finite values in their order, so that neighbours differ by 1.
type ranking func(element []byte) (rank uint64, finite bool)

// rankOfZero leaves room for the ranks of negative values.
const rankOfZero = 1 << 63

func integerRanking(dtype ops.DType) ranking {
	var shift uint64
	allOnes := bytes.Repeat([]byte{0xff}, 8)
	if signed := dtype.Decode(allOnes).Int < 0; signed {
		shift = rankOfZero
	}
	return func(element []byte) (uint64, bool) {
		return integerBits(dtype.Decode(element)) + shift, true
	}
}

// integerBits gives an integer modulo 2^64. A number has its value in either Int or Uint, and 0 in the other.
func integerBits(n ops.Number) uint64 { return uint64(n.Int) + n.Uint }

// floatRanking ranks a float by its sign and its magnitude. It gives 0 and -0 the same rank.
func floatRanking(dtype ops.DType) ranking {
	size := dtype.Size()
	sign := uint64(1) << (8*size - 1)
	// Infinity has all bits of the exponent set. fp8_e4m3 has no infinity, and its largest magnitude is NaN.
	firstNotFinite := sign - sign>>dtype.ExponentBits()
	if dtype == ops.FP8E4M3 {
		firstNotFinite = sign - 1
	}
	return func(element []byte) (uint64, bool) {
		var bits uint64
		for i, b := range element[:size] {
			bits |= uint64(b) << (8 * i)
		}
		magnitude := bits &^ sign
		finite := magnitude < firstNotFinite
		if bits&sign != 0 {
			return rankOfZero - magnitude, finite
		}
		return rankOfZero + magnitude, finite
	}
}

// testValues gives the test by Atol and Rtol. It runs for every element, so each dtype gets its quickest decoding.
func (t tolerance) testValues(dtype ops.DType) func(actual, expected []byte) bool {
	order := binary.LittleEndian
	switch dtype {
	case ops.FP64:
		return func(actual, expected []byte) bool {
			have := math.Float64frombits(order.Uint64(actual))
			want := math.Float64frombits(order.Uint64(expected))
			return t.allowsFloats(have, want)
		}
	case ops.FP32:
		return func(actual, expected []byte) bool {
			have := math.Float32frombits(order.Uint32(actual))
			want := math.Float32frombits(order.Uint32(expected))
			return t.allowsFloats(float64(have), float64(want))
		}
	case ops.FP16, ops.BF16, ops.Int16, ops.Uint16:
		values := everyValue(dtype)
		return func(actual, expected []byte) bool {
			return t.allowsFloats(values[order.Uint16(actual)], values[order.Uint16(expected)])
		}
	case ops.Int64, ops.Uint64, ops.Pointer, ops.Int32, ops.Uint32:
		return func(actual, expected []byte) bool {
			return t.allowsIntegers(dtype.Decode(actual), dtype.Decode(expected))
		}
	default: // The dtypes of one byte.
		values := everyValue(dtype)
		return func(actual, expected []byte) bool {
			return t.allowsFloats(values[actual[0]], values[expected[0]])
		}
	}
}

func (t tolerance) allowsFloats(actual, expected float64) bool {
	if distance := math.Abs(actual - expected); distance <= math.MaxFloat64 {
		return t.allows(distance, expected)
	}
	// The distance is infinite or NaN. An infinity matches only itself, and NaN matches only NaN.
	return actual == expected || math.IsNaN(actual) && math.IsNaN(expected)
}

// allowsIntegers subtracts before it converts, since a float64 cannot tell large neighbours apart.
func (t tolerance) allowsIntegers(actual, expected ops.Number) bool {
	distance := integerBits(expected) - integerBits(actual)
	if isLess(expected, actual) {
		distance = -distance
	}
	return t.allows(float64(distance), expected.Float64())
}

// isLess orders two integers. Only a number above the largest int64 has the form Unsigned.
func isLess(a, b ops.Number) bool {
	if a.Form != b.Form {
		return b.Form == ops.Unsigned
	}
	return a.Int < b.Int || a.Uint < b.Uint
}

// everyValue lists the values of a dtype of one or two bytes, by their bits.
func everyValue(dtype ops.DType) []float64 {
	values := make([]float64, 1<<(8*dtype.Size()))
	for bits := range values {
		values[bits] = dtype.Decode([]byte{byte(bits), byte(bits >> 8)}).Float64()
	}
	return values
}

func (t tolerance) allows(distance, expected float64) bool {
	return distance <= t.Atol+t.Rtol*math.Abs(expected)
}
