package mem

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
)

func TestTheNativeToleranceAgreesWithThePlainRules(t *testing.T) {
	dtypes, _ := ops.DType("").Words()
	for _, name := range dtypes {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			dtype := ops.DType(name)
			actual, expected := drawPairs(t, dtype)
			// Some tolerances lie on the very edge of the first pair's distance.
			distance := math.Abs(dtype.Decode(actual).Float64() - dtype.Decode(expected).Float64())
			if math.IsNaN(distance) {
				distance = 1
			}
			limit := ops.Tolerance{
				Atol: rapid.SampledFrom([]float64{0, 1e-5, 2, distance, math.Nextafter(distance, 0)}).Draw(t, "atol"),
				Rtol: rapid.SampledFrom([]float64{0, 0, 1e-7, 0x1p-10, 0.1}).Draw(t, "rtol"),
				Ulp:  rapid.SampledFrom([]int64{0, 0, 1, 2, 1 << 32, math.MaxInt64}).Draw(t, "ulp"),
			}

			var want device.Difference
			allows := tolerance(limit).test(dtype)
			for at := int64(0); at < int64(len(actual)); at += dtype.Size() {
				if !allows(actual[at:], expected[at:]) {
					want.Count++
					want.First = append(want.First, at/dtype.Size())
				}
			}
			want.First = want.First[:min(len(want.First), device.MaxPlaces)]
			got, err := host.DiffWithin(actual, expected, limit.For(dtype))
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, %v; want %+v", got, err, want)
			}
		}))
	}
}

// drawPairs gives elements that are mostly close. Many are zeros, the largest numbers, infinities or NaN.
func drawPairs(t *rapid.T, dtype ops.DType) (actual, expected []byte) {
	sign := uint64(1) << (8*dtype.Size() - 1)
	special := rapid.SampledFrom([]uint64{0, sign, sign - 1, sign - sign>>dtype.ExponentBits(), ^uint64(0)})
	for range rapid.IntRange(1, 70).Draw(t, "count") {
		e := rapid.OneOf(rapid.Uint64(), special).Draw(t, "expected")
		e ^= rapid.SampledFrom([]uint64{0, sign, sign / 2}).Draw(t, "high bit")
		near := rapid.SampledFrom([]uint64{e, e + 1, e - 1, e + 2, e - 3, e + 500, e ^ sign})
		a := rapid.OneOf(near, near, special, rapid.Uint64()).Draw(t, "actual")
		actual = append(actual, binary.LittleEndian.AppendUint64(nil, a)[:dtype.Size()]...)
		expected = append(expected, binary.LittleEndian.AppendUint64(nil, e)[:dtype.Size()]...)
	}
	return actual, expected
}

func BenchmarkToleranceByDType(b *testing.B) {
	const count = 1 << 22
	for _, dtype := range []ops.DType{ops.FP32, ops.BF16, ops.FP16, ops.FP8E4M3, ops.FP64, ops.Int32, ops.Int8} {
		actual, expected := make([]byte, count*dtype.Size()), make([]byte, count*dtype.Size())
		host.Generate(actual, device.Pattern{Kind: device.Seeded, Value: 1}, 0)
		host.Generate(expected, device.Pattern{Kind: device.Seeded, Value: 2}, 0)
		b.Run(string(dtype), func(b *testing.B) {
			for b.Loop() {
				_, _ = host.DiffWithin(actual, expected, ops.Tolerance{Rtol: 1e-3}.For(dtype))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/count, "ns/element")
		})
	}
}

// tolerance applies the manual's rules to one element at a time, by none of the product's code.
type tolerance ops.Tolerance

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

// testValues gives the test by Atol and Rtol.
func (t tolerance) testValues(dtype ops.DType) func(actual, expected []byte) bool {
	return func(actual, expected []byte) bool {
		if dtype.ExponentBits() > 0 {
			return t.allowsFloats(dtype.Decode(actual).Float, dtype.Decode(expected).Float)
		}
		return t.allowsIntegers(dtype.Decode(actual), dtype.Decode(expected))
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

func (t tolerance) allows(distance, expected float64) bool {
	return distance <= t.Atol+float64(t.Rtol*math.Abs(expected)) // The conversion keeps the two from being fused.
}
