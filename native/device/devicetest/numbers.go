package devicetest

import (
	"fmt"
	"math"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// everyNumbers has each kind in each format. The bounds are reached, and so are the small floats' subnormals.
func everyNumbers() (list []device.Numbers) {
	for _, format := range [][2]int64{{1, 0}, {2, 0}, {4, 0}, {8, 0}, {1, 4}, {2, 5}, {2, 8}, {4, 8}, {8, 11}} {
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
			n.Size, n.ExponentBits, n.Seed, n.Low, n.High = format[0], format[1], uint64(len(list))<<57+1, -120, 120
			list = append(list, n)
		}
	}
	return list
}

func testNumbers(r *rig) {
	filler, ok := r.device.(device.NumberFiller)
	if !ok {
		r.Fatal("the device makes no numbers")
	}
	const margin = 16
	for _, n := range everyNumbers() {
		for _, part := range []struct{ first, count, skew int64 }{{0, 0, 0}, {0, 1, 0}, {511, 515, 1}, {0, 70001, 0}, {1<<33 + 5, 2000, 0}} {
			whole := r.alloc(device.Global, part.count*n.Size+2*margin)
			r.must(r.device.Fill(whole, seeded(1)))
			want := generate(seeded(1), whole.Size)
			host.GenerateNumbers(want[margin+part.skew:][:part.count*n.Size], n, part.first)
			r.must(filler.FillNumbers(whole.Slice(margin+part.skew, part.count*n.Size), n, part.first))
			r.holds(fmt.Sprintf("%+v, %+v", n, part), whole, want)
		}
		r.freeAll()
	}
	r.refused("half an element", device.Invalid, filler.FillNumbers(r.alloc(device.Global, 6), device.Numbers{Size: 4}, 0))
	r.refused("host memory", device.Invalid, filler.FillNumbers(r.alloc(device.Host, 8), device.Numbers{Size: 4}, 0))
}
