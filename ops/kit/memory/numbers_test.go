package memory

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
)

var floats = []ops.DType{ops.FP8E4M3, ops.FP8E5M2, ops.FP16, ops.BF16, ops.FP32, ops.FP64}

func pair(a, b float64) ops.Opt[[]ops.Number] {
	return ops.Some([]ops.Number{floating(a), floating(b)})
}

func generate(r ops.FillRecipe, dtype ops.DType, count int64) ([]byte, error) {
	data := make([]byte, count*dtype.Size())
	source, err := Resolve("fill", ops.Fill{Recipe: ops.Some(r)}, dtype, int64(len(data)))
	if err != nil {
		return nil, err
	}
	return data, source.Read(data, 0)
}

func drawn(t *testing.T, r ops.FillRecipe, dtype ops.DType, count int64) []float64 {
	t.Helper()
	data, err := generate(r, dtype, count)
	if err != nil {
		t.Fatal(err)
	}

	var values []float64
	for element := range slices.Chunk(data, int(dtype.Size())) {
		values = append(values, dtype.Decode(element).Float64())
	}
	return values
}

func TestASeriesIsRoundedAsValuesAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := rapid.SampledFrom(floats).Draw(t, "dtype")
		_, highest := limits(dtype)
		topExponent := math.Ilogb(highest)
		unit := math.Ldexp(1, rapid.IntRange(-topExponent-30, topExponent-14).Draw(t, "exponent"))
		start := unit * float64(rapid.IntRange(-5000, 5000).Draw(t, "start"))
		step := unit * rapid.SampledFrom([]float64{1, -1, 0.1, 3, 0}).Draw(t, "step")
		const count = 1100
		got, err := generate(ops.FillRecipe{Series: pair(start, step)}, dtype, count)
		want := make([]byte, count*dtype.Size())
		for i := range int64(count) {
			_ = dtype.Encode(want[i*dtype.Size():], floating(start+float64(float64(i)*step)))
		}
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%s from %g by %g differs: %v", dtype, start, step, err)
		}
	})
}

func TestUniformKeepsToItsRangeAndFillsIt(t *testing.T) {
	for _, test := range []struct {
		dtype                  ops.DType
		low, high, least, most float64
	}{
		{ops.Bool, 0, 1, 0, 1},
		{ops.Int8, -128, 127, -128, 127},
		{ops.Int64, -3, 2, -3, 2},
		{ops.Uint16, 7, 7, 7, 7},
		{ops.FP8E4M3, 0.3, 1, 0.3125, 0.9375},
		{ops.FP8E5M2, 0.3, 1, 0.3125, 0.875},
		{ops.BF16, -2, -1, -2, -1.0078125},
		{ops.FP16, -1e-7, 0, -0x1p-24, -0x1p-24},
		{ops.FP32, 0.5, 0.5, 0.5, 0.5},
	} {
		values := drawn(t, ops.FillRecipe{Uniform: pair(test.low, test.high)}, test.dtype, 20_000)
		least, most := slices.Min(values), slices.Max(values)
		if least != test.least || most != test.most {
			t.Errorf("%+v: the values go from %g to %g", test, least, most)
		}
	}
}

// Kolmogorov's test: by chance, fewer than one seed in a million would exceed the bound.
func TestDistributions(t *testing.T) {
	const count = 200_000
	for name, test := range map[string]struct {
		recipe ops.FillRecipe
		below  func(x float64) float64
	}{
		"uniform": {ops.FillRecipe{Uniform: pair(-1, 3)}, func(x float64) float64 { return (x + 1) / 4 }},
		"normal": {ops.FillRecipe{Normal: pair(5, 2)}, func(x float64) float64 {
			return math.Erfc((5-x)/2/math.Sqrt2) / 2
		}},
	} {
		var gap float64
		for i, x := range slices.Sorted(slices.Values(drawn(t, test.recipe, ops.FP64, count))) {
			gap = max(gap, math.Abs(test.below(x)-float64(i)/count))
		}
		if math.IsNaN(gap) || gap*math.Sqrt(count) >= 2.7 {
			t.Errorf("%s is off by %g", name, gap)
		}
	}
}

func TestNormalIsBoxAndMullers(t *testing.T) {
	const count = 100_000
	stream := make([]byte, 8*count)
	host.Generate(stream, device.Pattern{Kind: device.Seeded, Value: 9}, 0)
	fitInFP32 := 0
	for i, got := range drawn(t, ops.FillRecipe{Normal: pair(0, 1), Seed: ops.Some[int64](9)}, ops.FP64, count) {
		// An element takes two words of the stream: the first gives the radius, and the second the angle.
		radiusWord := ops.Uint32.Decode(stream[8*i:]).Int
		angleWord := ops.Int32.Decode(stream[8*i+4:]).Float64()
		fraction := float64(float32(radiusWord>>1)+0.5) / (1 << 31)
		want := math.Sqrt(-2*math.Log(fraction)) * math.Sin(angleWord/(1<<32)*math.Pi)
		if isNear := math.Abs(got-want) <= 1e-6*math.Abs(want); !isNear {
			t.Fatalf("element %d is %g, want %g", i, got, want)
		}
		if float64(float32(got)) == got {
			fitInFP32++
		}
	}
	if fitInFP32 > 10 {
		t.Errorf("%d values would survive being rounded to fp32", fitInFP32)
	}
}

func TestNormalSaturates(t *testing.T) {
	for dtype, want := range map[ops.DType][2]float64{
		ops.Int8:    {-128, 127},
		ops.Uint16:  {0, 65535},
		ops.FP8E4M3: {-448, 448},
		ops.FP8E5M2: {-57344, 57344},
		ops.FP16:    {-65504, 65504},
		ops.Bool:    {0, 1},
	} {
		values := drawn(t, ops.FillRecipe{Normal: pair(0, 1e6)}, dtype, 1000)
		if got := [2]float64{slices.Min(values), slices.Max(values)}; got != want {
			t.Errorf("%s goes over %v", dtype, got)
		}
	}
}

// Saved files depend on these bits.
func TestTheNumbersOfASeedNeverChange(t *testing.T) {
	var sums []string
	for _, dtype := range []ops.DType{ops.Int16, ops.BF16, ops.FP32, ops.FP64} {
		for _, r := range []ops.FillRecipe{{Uniform: pair(-100, 300)}, {Normal: pair(0.1, 33.3)}} {
			r.Seed = ops.Some[int64](1)
			data, _ := generate(r, dtype, 10_000)
			sums = append(sums, fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)))
		}
	}
	const want = "f279c0f4 2095f341 3dfc1117 3dcc3d2d ed2a9668 946d614f 26fa57bd b1fd277e"
	if got := strings.Join(sums, " "); got != want {
		t.Errorf("the checksums are %s", got)
	}
}

func TestNumbersCanBeReadFromAnyByte(t *testing.T) {
	r := ops.FillRecipe{Normal: pair(0, 1), Seed: ops.Some[int64](2)}
	whole, _ := generate(r, ops.FP32, 2000)
	source, _ := Resolve("fill", ops.Fill{Recipe: ops.Some(r)}, ops.FP32, 8000)
	for _, part := range [][2]int64{{3, 4}, {2044, 4100}, {2047, 7999}} {
		got := make([]byte, part[1]-part[0])
		if err := source.Read(got, part[0]); err != nil || !bytes.Equal(got, whole[part[0]:part[1]]) {
			t.Errorf("the bytes %v differ: %v", part, err)
		}
	}
}

func TestNumbersThatDoNotSuitAreMistakes(t *testing.T) {
	for _, test := range []struct {
		recipe ops.FillRecipe
		dtype  ops.DType
		says   string
	}{
		{ops.FillRecipe{Constant: ops.Some(floating(0.5))}, ops.Uint8,
			"0.5 is not a value of uint8 (a buffer with no dtype"},
		{ops.FillRecipe{Series: ops.Some([]ops.Number{})}, ops.FP32, "two finite numbers, [START, STEP]"},
		{ops.FillRecipe{Normal: pair(math.NaN(), 1)}, ops.FP32, "two finite numbers"},
		{ops.FillRecipe{Series: pair(0, 0.5)}, ops.Int32, "whole steps"},
		{ops.FillRecipe{Series: pair(0, -1)}, ops.Uint32, "ends at -999,"},
		{ops.FillRecipe{Series: pair(0, 1e18)}, ops.Uint64, "ends at 999000000000000000000,"},
		{ops.FillRecipe{Series: pair(0, 100)}, ops.FP16, "ends at 99900,"},
		{ops.FillRecipe{Series: pair(0, 1e308)}, ops.FP64, "ends at +Inf,"},
		{ops.FillRecipe{Uniform: pair(1, 0)}, ops.FP32, "above its high"},
		{ops.FillRecipe{Uniform: pair(0, 256)}, ops.Int8, "256 is not a value"},
		{ops.FillRecipe{Uniform: pair(1.01, 1.02)}, ops.FP8E4M3, "has no value from"},
		{ops.FillRecipe{Uniform: pair(-1e308, 1e308)}, ops.FP64, "wider"},
		{ops.FillRecipe{Normal: pair(0, -1)}, ops.FP32, "negative"},
		{ops.FillRecipe{Normal: pair(500, 1)}, ops.FP8E4M3, "outside the range"},
		{ops.FillRecipe{Normal: pair(0, 1e17)}, ops.Int64, "2^51"},
	} {
		_, err := generate(test.recipe, test.dtype, 1000)
		if err == nil || !ops.Classify(err).Mistake || !strings.Contains(err.Error(), test.says) {
			t.Errorf("got %v, want %q", err, test.says)
		}
	}
}

func BenchmarkNumbers(b *testing.B) {
	for name, r := range map[string]ops.FillRecipe{
		"series":  {Series: pair(0, 0)},
		"uniform": {Uniform: pair(0, 9)},
		"normal":  {Normal: pair(0, 1)},
	} {
		for _, dtype := range []ops.DType{ops.Int32, ops.FP16, ops.FP32} {
			b.Run(name+"/"+string(dtype), func(b *testing.B) {
				data := make([]byte, 1<<20)
				source, _ := Resolve("fill", ops.Fill{Recipe: ops.Some(r)}, dtype, int64(len(data)))
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					_ = source.Read(data, 0)
				}
			})
		}
	}
}
