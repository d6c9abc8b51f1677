package devicetest

import (
	"fmt"
	"math"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// everyNumbers has each kind in each format. Its values reach the bounds, and the small floats' subnormals.
func everyNumbers() []device.Numbers {
	formats := []struct{ size, exponentBits int64 }{
		{1, 0}, {2, 0}, {4, 0}, {8, 0},
		{1, 4}, {1, 5}, {2, 5}, {2, 8}, {4, 8}, {8, 11},
	}
	var list []device.Numbers
	for _, format := range formats {
		for _, n := range []device.Numbers{
			{Kind: device.WholeSeries, Base: 1<<63 - 5, Range: 1<<64 - 3},
			{Kind: device.WholeUniform, Base: 1<<64 - 7, Range: 100},
			{Kind: device.WholeUniform, Range: math.MaxUint64},
			{Kind: device.Series, Offset: -100.1, Scale: 0.0031},
			{Kind: device.Uniform, Offset: -0.3, Scale: 200.7},
			{Kind: device.Normal, Offset: 0.1, Scale: 41.3},
			{Kind: device.Normal, Scale: 1e-5},
			{Kind: device.Normal, Scale: 1e-38},
		} {
			n.Size = format.size
			n.ExponentBits = format.exponentBits
			n.Seed = uint64(len(list))<<57 + 1
			n.Low, n.High = -120, 120
			list = append(list, n)
		}
	}
	return list
}

func testNumbers(r *rig) {
	const margin = 16
	parts := []struct{ first, count, skew int64 }{
		{0, 0, 0}, {0, 1, 0}, {511, 515, 1}, {0, 70001, 0}, {1<<33 + 5, 2000, 0},
	}
	for _, n := range everyNumbers() {
		for _, part := range parts {
			start := margin + part.skew
			size := part.count * n.Size
			whole := r.alloc(device.Global, size+2*margin)
			r.must(r.device.Fill(whole, seeded(1)))
			want := generate(seeded(1), whole.Size)
			host.GenerateNumbers(want[start:][:size], n, part.first)
			r.must(r.device.FillNumbers(whole.Slice(start, size), n, part.first))
			r.holds(fmt.Sprintf("%+v, %+v", n, part), whole, want)
		}
		r.freeAll()
	}
	words := device.Numbers{Size: 4}
	r.refused("half an element", device.Invalid, r.device.FillNumbers(r.alloc(device.Global, 6), words, 0))
	r.refused("host memory", device.Invalid, r.device.FillNumbers(r.alloc(device.Host, 8), words, 0))
}
