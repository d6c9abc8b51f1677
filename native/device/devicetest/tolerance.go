package devicetest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"reflect"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// elementTypes has a tolerance of 0 for every type of element.
var elementTypes = []device.Tolerance{
	{Kind: device.Boolean, Size: 1},
	{Kind: device.Unsigned, Size: 1}, {Kind: device.Signed, Size: 1},
	{Kind: device.Unsigned, Size: 2}, {Kind: device.Signed, Size: 2},
	{Kind: device.Unsigned, Size: 4}, {Kind: device.Signed, Size: 4},
	{Kind: device.Unsigned, Size: 8}, {Kind: device.Signed, Size: 8},
	{Kind: device.Float, Size: 1, ExponentBits: 4}, {Kind: device.Float, Size: 1, ExponentBits: 5},
	{Kind: device.Float, Size: 2, ExponentBits: 5}, {Kind: device.Float, Size: 2, ExponentBits: 8},
	{Kind: device.Float, Size: 4, ExponentBits: 8}, {Kind: device.Float, Size: 8, ExponentBits: 11},
}

// testTolerances checks that the device gives the host's counts and places, also at the very edge of a tolerance.
func testTolerances(r *rig) {
	const most = 20000
	left, right := r.alloc(device.Global, 8*most+32), r.alloc(device.Global, 8*most+32)
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 20 * len(elementTypes) {
		t := elementTypes[round%len(elementTypes)]
		actual, expected := drawNearElements(random, t, pick(random, 1, 7, 300, most))
		t.Ulp = pick[int64](random, 0, 0, 1, 3, math.MaxInt64)
		t.Rtol = pick(random, 0, 0.1, 1e-3, 1e-7, 0x1p-8, 3e-16)
		t.Atol = pick(random, 0, 1, 1e-5, 0x1p-24, math.Inf(1))

		// Each edge lies between two tolerances, one of which allows some element, and one of which does not.
		tolerances := []device.Tolerance{t}
		for i := range min(int64(len(actual))/t.Size, 3) {
			below := t
			below.Atol = r.edgeOf(t, actual[i*t.Size:][:t.Size], expected[i*t.Size:][:t.Size])
			above := below
			above.Atol = math.Nextafter(below.Atol, math.Inf(1))
			tolerances = append(tolerances, below, above)
		}

		skew := int64(round % 2)
		a := r.write(left.Slice(skew*random.Int64N(17), int64(len(actual))), actual)
		b := r.write(right.Slice(skew*random.Int64N(17), int64(len(actual))), expected)
		for _, t := range tolerances {
			want, err := host.DiffWithin(actual, expected, t)
			r.must(err)
			got, err := r.device.DiffWithin(a, b, t)
			r.must(err)
			if !reflect.DeepEqual(got, want) {
				r.Fatalf("round %d, %+v: got %+v, want %+v", round, t, got, want)
			}
		}
	}
}

// edgeOf gives the largest Atol with which the host refuses an element, or 0 if there is none.
func (r *rig) edgeOf(t device.Tolerance, actual, expected []byte) float64 {
	// Positive numbers are in the order of their bits.
	refused, allowed := uint64(0), math.Float64bits(math.MaxFloat64)
	for allowed-refused > 1 {
		middle := (refused + allowed) / 2
		t.Atol = math.Float64frombits(middle)
		diff, err := host.DiffWithin(actual, expected, t)
		r.must(err)
		if diff.Count > 0 {
			refused = middle
		} else {
			allowed = middle
		}
	}
	return math.Float64frombits(refused)
}

// drawNearElements gives pairs of elements, most of them close. Many are zeros, the largest numbers, infinities or NaN.
func drawNearElements(random *rand.Rand, t device.Tolerance, count int) (actual, expected []byte) {
	sign := uint64(1) << (8*t.Size - 1)
	for range count {
		e := pick(random, random.Uint64(), random.Uint64(), 0, sign-1, sign-sign>>t.ExponentBits)
		e ^= pick(random, 0, sign)
		a := pick(random, e, e+1, e-1, e-3, e+random.Uint64N(1+sign>>t.ExponentBits>>4), e^sign, random.Uint64())
		actual = append(actual, binary.LittleEndian.AppendUint64(nil, a)[:t.Size]...)
		expected = append(expected, binary.LittleEndian.AppendUint64(nil, e)[:t.Size]...)
	}
	return actual, expected
}
