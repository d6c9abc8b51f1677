package ops

import "math"

// floatFormat is a binary floating-point format: sign, exponent, fraction.
type floatFormat struct {
	exponentBits, fractionBits int
	// finite says that the format has no infinity. Its top exponent holds ordinary numbers,
	// except that the pattern with every bit of the fraction set is NaN.
	finite bool
}

func (d DType) floatFormat() (floatFormat, bool) {
	switch d {
	case FP8E4M3:
		return floatFormat{exponentBits: 4, fractionBits: 3, finite: true}, true
	case FP8E5M2:
		return floatFormat{exponentBits: 5, fractionBits: 2}, true
	case FP16:
		return floatFormat{exponentBits: 5, fractionBits: 10}, true
	case BF16:
		return floatFormat{exponentBits: 8, fractionBits: 7}, true
	case FP32:
		return floatFormat{exponentBits: 8, fractionBits: 23}, true
	case FP64:
		return floatFormat{exponentBits: 11, fractionBits: 52}, true
	default:
		return floatFormat{}, false
	}
}

// ExponentBits gives the width of a floating-point type's exponent, and 0 for any other type.
func (d DType) ExponentBits() int64 {
	format, _ := d.floatFormat()
	return int64(format.exponentBits)
}

func (f floatFormat) signBit() uint64 { return 1 << (f.exponentBits + f.fractionBits) }

// minExponent is the exponent of the smallest normal number.
func (f floatFormat) minExponent() int {
	bias := 1<<(f.exponentBits-1) - 1
	return 1 - bias
}

// firstSpecial is the lowest pattern of bits that is not a finite number.
func (f floatFormat) firstSpecial() uint64 {
	if f.finite {
		return f.signBit() - 1
	}
	return f.signBit() - (1 << f.fractionBits)
}

// decode gives the exact value of a pattern of bits.
func (f floatFormat) decode(bits uint64) float64 {
	magnitude := bits & (f.signBit() - 1)
	var value float64
	switch {
	case magnitude < f.firstSpecial():
		// scale is the exponent above the smallest. Taking it out of the exponent field leaves 1 there
		// for a normal number, which is its implicit leading bit, and 0 for a subnormal number.
		scale := max(magnitude>>f.fractionBits, 1) - 1
		significand := magnitude - (scale << f.fractionBits)
		value = math.Ldexp(float64(significand), int(scale)+f.minExponent()-f.fractionBits)
	case magnitude == f.firstSpecial() && !f.finite:
		value = math.Inf(1)
	default:
		return math.NaN()
	}
	if bits&f.signBit() != 0 {
		return -value
	}
	return value
}

// encode gives the bits of the nearest number of the format. It rounds once, straight from float64.
// A finite value that rounds past the largest number does not fit.
func (f floatFormat) encode(value float64) (bits uint64, fits bool) {
	if math.IsNaN(value) {
		return f.firstSpecial() | 1<<(f.fractionBits-1), true
	}
	var sign uint64
	if math.Signbit(value) {
		sign = f.signBit()
	}
	switch {
	case math.IsInf(value, 0):
		return sign | f.firstSpecial(), !f.finite
	case value == 0:
		return sign, true
	}
	exponent := max(math.Ilogb(value), f.minExponent())
	// The leading bit, and any carry from rounding, add to the exponent field.
	significand := uint64(math.RoundToEven(math.Ldexp(math.Abs(value), f.fractionBits-exponent)))
	magnitude := uint64(exponent-f.minExponent())<<f.fractionBits + significand
	return sign | magnitude, magnitude < f.firstSpecial()
}
