package ops_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/x448/float16"
	"pgregory.net/rapid"

	"scenariorunner/ops"
)

func integer(n int64) ops.Number    { return ops.Number{Int: n} }
func floating(f float64) ops.Number { return ops.Number{Form: ops.Floating, Float: f} }

func encode(d ops.DType, n ops.Number) (uint64, error) {
	var data [8]byte
	err := d.Encode(data[:], n)
	return binary.LittleEndian.Uint64(data[:]), err
}

func decode(d ops.DType, bits uint64) ops.Number {
	return d.Decode(binary.LittleEndian.AppendUint64(nil, bits))
}

func TestKnownEncodings(t *testing.T) {
	for _, test := range []struct {
		dtype ops.DType
		value ops.Number
		bits  uint64
		back  string
	}{
		{ops.Bool, integer(1), 1, "true"},
		{ops.Int8, integer(-128), 0x80, "-128"},
		{ops.Uint8, floating(255), 0xff, "255"},
		{ops.Int16, integer(-32768), 0x8000, "-32768"},
		{ops.Uint16, integer(65535), 0xffff, "65535"},
		{ops.Uint32, integer(1<<32 - 1), 0xffffffff, "4294967295"},
		{ops.Int32, integer(-1), 0xffffffff, "-1"},
		{ops.Int64, integer(math.MinInt64), 1 << 63, "-9223372036854775808"},
		{ops.Uint64, ops.Number{Form: ops.Unsigned, Uint: math.MaxUint64}, math.MaxUint64, "18446744073709551615"},
		{ops.Pointer, floating(1 << 63), 1 << 63, "9223372036854775808"},
		{ops.FP8E4M3, integer(448), 0x7e, "448"},
		{ops.FP8E4M3, integer(464), 0x7e, "448"},
		{ops.FP8E4M3, floating(-1.0 / 512), 0x81, "-0.001953125"},
		{ops.FP8E4M3, integer(17), 0x58, "16"},
		{ops.FP8E4M3, integer(19), 0x5a, "20"},
		{ops.FP8E4M3, floating(math.NaN()), 0x7f, "NaN"},
		{ops.FP8E5M2, integer(61439), 0x7b, "57344"},
		{ops.FP8E5M2, floating(math.Inf(-1)), 0xfc, "-Inf"},
		{ops.FP8E5M2, floating(math.NaN()), 0x7e, "NaN"},
		{ops.FP16, integer(65519), 0x7bff, "65504"},
		// By way of fp32 this would round twice, and down.
		{ops.FP16, floating(1 + 0x1p-11 + 0x1p-40), 0x3c01, "1.0009765625"},
		{ops.BF16, floating(3.14), 0x4049, "3.140625"},
		{ops.BF16, floating(math.Inf(-1)), 0xff80, "-Inf"},
		{ops.FP32, floating(math.Copysign(0, -1)), 1 << 31, "-0"},
		{ops.FP32, floating(math.NaN()), 0x7fc00000, "NaN"},
	} {
		bits, err := encode(test.dtype, test.value)
		if back := decode(test.dtype, bits).String(); err != nil || bits != test.bits || back != test.back {
			t.Errorf("%v as %s is %#x (%v), read as %s; want %#x, read as %s",
				test.value, test.dtype, bits, err, back, test.bits, test.back)
		}
	}
}

func TestValuesOutOfRangeAreMistakes(t *testing.T) {
	for dtype, values := range map[ops.DType][]ops.Number{
		ops.Bool:    {integer(2), integer(-1)},
		ops.Int8:    {integer(128), integer(-129)},
		ops.Uint8:   {integer(256), integer(-1), floating(0.5)},
		ops.Int16:   {integer(32768), integer(-32769)},
		ops.Uint16:  {integer(65536), integer(-1)},
		ops.Uint32:  {integer(1 << 32), integer(-1)},
		ops.Int32:   {integer(1 << 31), floating(math.NaN()), floating(math.Inf(1))},
		ops.Int64:   {{Form: ops.Unsigned, Uint: 1 << 63}, floating(1 << 63)},
		ops.Uint64:  {integer(-1), floating(1 << 64)},
		ops.FP8E4M3: {integer(465), floating(math.Inf(1)), floating(math.MaxFloat64)},
		ops.FP8E5M2: {integer(61440), floating(-1e9)},
		ops.FP16:    {integer(65520)},
		ops.FP32:    {floating(1e39)},
	} {
		for _, value := range values {
			if bits, err := encode(dtype, value); err == nil || !ops.Classify(err).Mistake {
				t.Errorf("%v as %s gives %#x, %v", value, dtype, bits, err)
			}
		}
	}
}

func sameFloat(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func TestHalvesDecodeAsOtherCodeDoes(t *testing.T) {
	for bits := range uint64(1 << 16) {
		want := float64(float16.Frombits(uint16(bits)).Float32())
		if got := decode(ops.FP16, bits).Float; !sameFloat(got, want) {
			t.Fatalf("fp16 %#x is %v, want %v", bits, got, want)
		}
		want = float64(math.Float32frombits(uint32(bits) << 16))
		if got := decode(ops.BF16, bits).Float; !sameFloat(got, want) {
			t.Fatalf("bf16 %#x is %v, want %v", bits, got, want)
		}
	}
}

// e5m2 gives the value of an fp8_e5m2, which is by definition the upper byte of a half.
func e5m2(bits uint64) float64 { return float64(float16.Frombits(uint16(bits << 8)).Float32()) }

func TestEveryE5M2IsTheUpperByteOfAHalf(t *testing.T) {
	for bits := range uint64(256) {
		want := e5m2(bits)
		if got := decode(ops.FP8E5M2, bits).Float; !sameFloat(got, want) {
			t.Errorf("%#x is %v, want %v", bits, got, want)
		}
		if again, err := encode(ops.FP8E5M2, floating(want)); err != nil || !sameFloat(e5m2(again), want) {
			t.Errorf("%v is %#x, %v; want %#x", want, again, err, bits)
		}
	}
}

func TestE5M2RoundsToTheNearestAndTiesToEven(t *testing.T) {
	const largest, sign = 0x7b, 0x80
	for lower := range uint64(largest) {
		tie := (e5m2(lower) + e5m2(lower+1)) / 2
		for value, want := range map[float64]uint64{
			math.Nextafter(tie, 0):           lower,
			tie:                              lower + lower%2,
			math.Nextafter(tie, math.Inf(1)): lower + 1,
		} {
			positive, _ := encode(ops.FP8E5M2, floating(value))
			negative, _ := encode(ops.FP8E5M2, floating(-value))
			if positive != want || negative != want|sign {
				t.Errorf("±%v is %#x and %#x, want %#x", value, positive, negative, want)
			}
		}
	}
}

func TestFloatsRoundAsOtherCodeDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.Float64Range(-65504, 65504).Draw(t, "value")
		single := float32(f)
		for _, test := range []struct {
			dtype ops.DType
			value float64
			bits  uint64
		}{
			{ops.FP64, f, math.Float64bits(f)},
			{ops.FP32, f, uint64(math.Float32bits(single))},
			{ops.FP16, float64(single), uint64(float16.Fromfloat32(single).Bits())},
		} {
			if bits, err := encode(test.dtype, floating(test.value)); err != nil || bits != test.bits {
				t.Fatalf("%v as %s is %#x, %v; want %#x", test.value, test.dtype, bits, err, test.bits)
			}
		}
	})
}

func TestEveryElementSurvivesARoundTrip(t *testing.T) {
	words, _ := ops.DType("").Words()
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.Byte(), 8, 8).Draw(t, "bytes")
		for _, word := range words {
			dtype, again := ops.DType(word), bytes.Clone(data)
			n := dtype.Decode(data)
			if dtype == ops.Bool || math.IsNaN(n.Float) {
				continue
			}
			clear(again[:dtype.Size()])
			if err := dtype.Encode(again, n); err != nil || !bytes.Equal(again, data) {
				t.Fatalf("%s: %x is %v, which is %x, %v", dtype, data, n, again, err)
			}
		}
	})
}
