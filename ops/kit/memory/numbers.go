package memory

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
)

// CheckFill refuses, as a mistake in the named argument, a fill that would suit no buffer.
func CheckFill(argument string, f ops.Fill) error {
	r := f.Recipe.Value
	for _, fill := range []struct {
		name, parts string
		given       ops.Opt[[]ops.Number]
	}{{"series", "START, STEP", r.Series}, {"uniform", "LOW, HIGH", r.Uniform}, {"normal", "MEAN, DEVIATION", r.Normal}} {
		if pair := fill.given.Value; fill.given.Set && (len(pair) != 2 || !finite(pair[0].Float64()) || !finite(pair[1].Float64())) {
			return ops.Mistakef(argument, "%s takes two finite numbers, [%s], not %.60s", fill.name, fill.parts, fmt.Sprint(pair))
		}
	}
	if pair := r.Uniform.Value; r.Uniform.Set && exact(pair[0]).Cmp(exact(pair[1])) > 0 {
		return ops.Mistakef(argument, "uniform's low, %s, is above its high, %s", pair[0], pair[1])
	} else if r.Normal.Set && r.Normal.Value[1].Float64() < 0 {
		return ops.Mistakef(argument, "normal's deviation, %s, is negative", r.Normal.Value[1])
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func exact(n ops.Number) *big.Rat {
	switch n.Form {
	case ops.Floating:
		return new(big.Rat).SetFloat64(n.Float)
	case ops.Unsigned:
		return new(big.Rat).SetUint64(n.Uint)
	default:
		return new(big.Rat).SetInt64(n.Int)
	}
}

// numbersOf works out a fill by value, which [CheckFill] has passed, for so many elements.
func numbersOf(r ops.FillRecipe, dtype ops.DType, count int64) (n device.Numbers, err error) {
	switch {
	case r.Constant.Set:
		n, err = constant(dtype, r.Constant.Value)
	case r.Series.Set:
		n, err = series(dtype, r.Series.Value[0], r.Series.Value[1], max(count-1, 0))
	case r.Uniform.Set:
		n, err = uniform(dtype, r.Uniform.Value[0], r.Uniform.Value[1])
	default:
		n, err = normal(dtype, r.Normal.Value[0].Float64(), r.Normal.Value[1].Float64())
	}
	n.Size, n.ExponentBits, n.Seed = dtype.Size(), dtype.ExponentBits(), uint64(r.Seed.Value)
	if err != nil && dtype == ops.Uint8 {
		err = fmt.Errorf("%w (a buffer with no dtype is of uint8)", err)
	}
	return n, err
}

// bitsOf gives the element nearest to n. A negative integer has all 64 bits.
func bitsOf(dtype ops.DType, n ops.Number) (uint64, error) {
	var data [8]byte
	if err := dtype.Encode(data[:], n); err != nil {
		return 0, err
	} else if whole := dtype.Decode(data[:]); whole.Form == ops.Signed {
		return uint64(whole.Int), nil
	}
	return binary.LittleEndian.Uint64(data[:]), nil
}

func floating(x float64) ops.Number { return ops.Number{Form: ops.Floating, Float: x} }

func constant(dtype ops.DType, value ops.Number) (device.Numbers, error) {
	bits, err := bitsOf(dtype, value)
	return device.Numbers{Kind: device.WholeSeries, Base: bits}, err
}

func series(dtype ops.DType, start, step ops.Number, lastIndex int64) (device.Numbers, error) {
	n, err := constant(dtype, start)
	if err != nil {
		return n, err
	}
	low, high := limits(dtype)
	// The conversion keeps the product from being fused with the sum.
	last := floating(start.Float64() + float64(float64(lastIndex)*step.Float64()))
	if dtype.ExponentBits() > 0 {
		n = device.Numbers{Kind: device.Series, Offset: start.Float64(), Scale: step.Float64(), Low: low, High: high}
	} else if whole := exact(step); !whole.IsInt() {
		return n, fmt.Errorf("a series of %s takes whole steps, not %s", dtype, step)
	} else {
		n.Range = new(big.Int).And(whole.Num(), new(big.Int).SetUint64(math.MaxUint64)).Uint64()
		switch end := new(big.Int).Add(exact(start).Num(), new(big.Int).Mul(whole.Num(), big.NewInt(lastIndex))); {
		case end.IsInt64():
			last = ops.Number{Int: end.Int64()}
		case end.IsUint64():
			last = ops.Number{Form: ops.Unsigned, Uint: end.Uint64()}
		default:
			return n, fmt.Errorf("the series ends at %s, which is not a value of %s", end, dtype)
		}
	}
	if _, err := bitsOf(dtype, last); err != nil || !finite(last.Float64()) {
		return n, fmt.Errorf("the series ends at %s, which is not a value of %s", last, dtype)
	}
	return n, nil
}

func uniform(dtype ops.DType, low, high ops.Number) (device.Numbers, error) {
	lowBits, lowErr := bitsOf(dtype, low)
	highBits, highErr := bitsOf(dtype, high)
	from, to := low.Float64(), high.Float64()
	if err := cmp.Or(lowErr, highErr); err != nil || dtype.ExponentBits() == 0 {
		return device.Numbers{Kind: device.WholeUniform, Base: lowBits, Range: highBits - lowBits}, err
	} else if from == to {
		return constant(dtype, low)
	}
	// Rounding must not carry a value out of the range.
	n := device.Numbers{Kind: device.Uniform, Offset: from, Scale: to - from, Low: neighbour(dtype, lowBits, 0), High: neighbour(dtype, highBits, 0)}
	if n.Low < from {
		n.Low = neighbour(dtype, lowBits, +1)
	}
	if n.High >= to {
		n.High = neighbour(dtype, highBits, -1)
	}
	if !finite(n.Scale) {
		return n, fmt.Errorf("the range from %s to %s is wider than the largest fp64", low, high)
	} else if !(n.Low <= n.High) {
		return n, fmt.Errorf("%s has no value from %s up to %s", dtype, low, high)
	}
	return n, nil
}

// neighbour gives the float that is so many steps above the one with these bits.
func neighbour(dtype ops.DType, bits uint64, steps int64) float64 {
	sign := uint64(1) << (8*dtype.Size() - 1)
	rank := int64(bits &^ sign)
	if bits&sign != 0 {
		rank = -rank
	}
	if rank += steps; rank < 0 {
		bits = sign | uint64(-rank)
	} else {
		bits = uint64(rank)
	}
	return dtype.Decode(binary.LittleEndian.AppendUint64(nil, bits)).Float
}

// widest bounds the integers that a float64 is rounded to.
const widest = 1 << 51

func normal(dtype ops.DType, mean, deviation float64) (device.Numbers, error) {
	n := device.Numbers{Kind: device.Normal, Offset: mean, Scale: deviation}
	n.Low, n.High = limits(dtype)
	if n.High == widest && math.Abs(mean)+7*deviation > widest {
		return n, fmt.Errorf("normal gives integers only within ±2^51, and that of %g ± %g may leave them", mean, deviation)
	} else if mean < n.Low || mean > n.High {
		return n, fmt.Errorf("the mean, %g, is outside the range of %s", mean, dtype)
	}
	return n, nil
}

// limits gives a dtype's lowest and highest finite values, and for an integer at most [widest].
func limits(dtype ops.DType) (low, high float64) {
	if dtype.ExponentBits() > 0 {
		beyond, err := bitsOf(dtype, floating(math.Inf(1)))
		if err != nil {
			beyond, _ = bitsOf(dtype, floating(math.NaN())) // Every float has that.
		}
		high = neighbour(dtype, beyond, -1)
		return -high, high
	}
	values := math.Ldexp(1, int(8*dtype.Size()))
	if dtype == ops.Bool {
		values = 2
	} else if _, err := bitsOf(dtype, ops.Number{Int: -1}); err == nil {
		low = -values / 2
	}
	return max(low, -widest), min(low+values-1, widest)
}

// generated reads the bytes of numbers, which never end.
type generated struct {
	device.Numbers
	// unseeded has each buffer draw a seed of its own.
	unseeded bool
}

func (g generated) ReadAt(to []byte, offset int64) (int, error) {
	if skip := offset % g.Size; skip != 0 || int64(len(to))%g.Size != 0 {
		whole := make([]byte, (int64(len(to))/g.Size+2)*g.Size)
		host.GenerateNumbers(whole, g.Numbers, offset/g.Size)
		return copy(to, whole[skip:]), nil
	}
	host.GenerateNumbers(to, g.Numbers, offset/g.Size)
	return len(to), nil
}

// fill makes the numbers where the span lies, from their byte at offset on. It reports whether it can.
func (g *generated) fill(c ops.Call, to device.Span, offset int64) (bool, error) {
	if g.unseeded {
		g.Seed = c.Seed()
	}
	if offset%g.Size != 0 || to.Size%g.Size != 0 {
		return false, nil
	} else if to.Memory == device.Host {
		return true, host.FillNumbers(to, g.Numbers, offset/g.Size)
	}
	d, err := c.Device()
	if err != nil {
		return true, err
	}
	return true, d.FillNumbers(to, g.Numbers, offset/g.Size)
}
