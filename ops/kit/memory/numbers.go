package memory

import (
	"fmt"
	"math"
	"math/big"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// numbersOf describes count elements of a fill by value, for a device to compute. [CheckFill] has passed the recipe.
func numbersOf(recipe ops.FillRecipe, dtype ops.DType, count int64) (device.Numbers, error) {
	var numbers device.Numbers
	var err error
	switch {
	case recipe.Constant.Set:
		numbers, err = constant(dtype, recipe.Constant.Value)
	case recipe.Series.Set:
		numbers, err = series(dtype, recipe.Series.Value[0], recipe.Series.Value[1], max(count-1, 0))
	case recipe.Uniform.Set:
		numbers, err = uniform(dtype, recipe.Uniform.Value[0], recipe.Uniform.Value[1])
	default:
		numbers, err = normal(dtype, recipe.Normal.Value[0].Float64(), recipe.Normal.Value[1].Float64())
	}
	if err != nil {
		if dtype == ops.Uint8 {
			err = fmt.Errorf("%w (a buffer with no dtype is of uint8)", err)
		}
		return device.Numbers{}, err
	}
	numbers.Size = dtype.Size()
	numbers.ExponentBits = dtype.ExponentBits()
	numbers.Seed = uint64(recipe.Seed.Value)
	return numbers, nil
}

// constant repeats the bits of a value, as a series of integers with a step of 0.
func constant(dtype ops.DType, value ops.Number) (device.Numbers, error) {
	bits, err := bitsOf(dtype, value)
	return device.Numbers{Kind: device.WholeSeries, Base: bits}, err
}

// series describes start + i × step, and refuses a series whose first or last element is not a value of dtype.
func series(dtype ops.DType, start, step ops.Number, lastIndex int64) (device.Numbers, error) {
	startBits, err := bitsOf(dtype, start)
	if err != nil {
		return device.Numbers{}, err
	}
	if isFloat(dtype) {
		return floatSeries(dtype, start.Float64(), step.Float64(), lastIndex)
	}

	exactStep := exact(step)
	if !exactStep.IsInt() {
		return device.Numbers{}, fmt.Errorf("a series of %s takes whole steps, not %s", dtype, step)
	}
	last := new(big.Int).Mul(exactStep.Num(), big.NewInt(lastIndex))
	last.Add(last, exact(start).Num())
	if !holdsInteger(dtype, last) {
		return device.Numbers{}, errSeriesEnd(last, dtype)
	}
	// The device adds modulo 2^64, so a negative step is given as its two's complement.
	stepBits := new(big.Int).And(exactStep.Num(), new(big.Int).SetUint64(math.MaxUint64))
	return device.Numbers{Kind: device.WholeSeries, Base: startBits, Range: stepBits.Uint64()}, nil
}

func floatSeries(dtype ops.DType, start, step float64, lastIndex int64) (device.Numbers, error) {
	// The conversion keeps the product from being fused with the sum.
	last := floating(start + float64(float64(lastIndex)*step))
	if !holds(dtype, last) || !finite(last.Float) {
		return device.Numbers{}, errSeriesEnd(last, dtype)
	}
	low, high := limits(dtype)
	return device.Numbers{Kind: device.Series, Offset: start, Scale: step, Low: low, High: high}, nil
}

func errSeriesEnd(last fmt.Stringer, dtype ops.DType) error {
	return fmt.Errorf("the series ends at %s, which is not a value of %s", last, dtype)
}

// uniform describes random values from low to high. Integers include high, and floats stay below it.
func uniform(dtype ops.DType, low, high ops.Number) (device.Numbers, error) {
	lowBits, err := bitsOf(dtype, low)
	if err != nil {
		return device.Numbers{}, err
	}
	highBits, err := bitsOf(dtype, high)
	if err != nil {
		return device.Numbers{}, err
	}
	if !isFloat(dtype) {
		return device.Numbers{Kind: device.WholeUniform, Base: lowBits, Range: highBits - lowBits}, nil
	}
	from, to := low.Float64(), high.Float64()
	if from == to {
		return constant(dtype, low)
	}
	if !finite(to - from) {
		return device.Numbers{}, fmt.Errorf("the range from %s to %s is wider than the largest fp64", low, high)
	}

	// Rounding must not carry a value out of the range, so the device clamps to the dtype's values inside it.
	least := neighbour(dtype, lowBits, 0)
	if least < from {
		least = neighbour(dtype, lowBits, +1)
	}
	most := neighbour(dtype, highBits, 0)
	if most >= to {
		most = neighbour(dtype, highBits, -1)
	}
	// A step beyond the last finite value may give NaN, with which the comparison is false too.
	if hasValues := least <= most; !hasValues {
		return device.Numbers{}, fmt.Errorf("%s has no value from %s up to %s", dtype, low, high)
	}
	return device.Numbers{Kind: device.Uniform, Offset: from, Scale: to - from, Low: least, High: most}, nil
}

// normal describes random values of a normal distribution, clamped to the range of dtype.
func normal(dtype ops.DType, mean, deviation float64) (device.Numbers, error) {
	// No draw lies more deviations than this from the mean.
	const farthestDraw = 7
	low, high := limits(dtype)
	if high == widest && math.Abs(mean)+farthestDraw*deviation > widest {
		return device.Numbers{}, fmt.Errorf(
			"normal gives integers only within ±2^51, and that of %g ± %g may leave them", mean, deviation)
	}
	if mean < low || mean > high {
		return device.Numbers{}, fmt.Errorf("the mean, %g, is outside the range of %s", mean, dtype)
	}
	return device.Numbers{Kind: device.Normal, Offset: mean, Scale: deviation, Low: low, High: high}, nil
}
