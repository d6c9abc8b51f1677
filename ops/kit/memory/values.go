package memory

import (
	"encoding/binary"
	"math"
	"math/big"

	"scenariorunner/ops"
)

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func floating(x float64) ops.Number { return ops.Number{Form: ops.Floating, Float: x} }

func isFloat(dtype ops.DType) bool { return dtype.ExponentBits() > 0 }

// exact gives a finite number as a fraction, with no rounding.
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

// bitsOf gives the bits of the element nearest to n. A negative integer is extended to all 64 bits.
func bitsOf(dtype ops.DType, n ops.Number) (uint64, error) {
	var data [8]byte
	if err := dtype.Encode(data[:], n); err != nil {
		return 0, err
	}
	if element := dtype.Decode(data[:]); element.Form == ops.Signed {
		return uint64(element.Int), nil
	}
	return binary.LittleEndian.Uint64(data[:]), nil
}

// holds reports whether an element of dtype can take n.
func holds(dtype ops.DType, n ops.Number) bool {
	_, err := bitsOf(dtype, n)
	return err == nil
}

// holdsInteger is [holds] for an integer of any size.
func holdsInteger(dtype ops.DType, n *big.Int) bool {
	switch {
	case n.IsInt64():
		return holds(dtype, ops.Number{Int: n.Int64()})
	case n.IsUint64():
		return holds(dtype, ops.Number{Form: ops.Unsigned, Uint: n.Uint64()})
	default:
		return false
	}
}

// neighbour starts at the float with these bits, and gives the value of dtype that lies steps values above it.
func neighbour(dtype ops.DType, bits uint64, steps int64) float64 {
	// A float is a sign and a magnitude, so signed magnitudes number the floats in their order.
	sign := uint64(1) << (8*dtype.Size() - 1)
	rank := int64(bits &^ sign)
	if bits&sign != 0 {
		rank = -rank
	}
	rank += steps
	if rank < 0 {
		bits = sign | uint64(-rank)
	} else {
		bits = uint64(rank)
	}
	return dtype.Decode(binary.LittleEndian.AppendUint64(nil, bits)).Float
}

// widest bounds the integers that a float64 is rounded to.
const widest = 1 << 51

// limits gives a dtype's lowest and highest finite values. Those of an integer type stay within ±[widest].
func limits(dtype ops.DType) (low, high float64) {
	if isFloat(dtype) {
		// The highest value comes just before infinity or, in a type without infinity, before NaN.
		beyond, err := bitsOf(dtype, floating(math.Inf(1)))
		if err != nil {
			beyond, _ = bitsOf(dtype, floating(math.NaN())) // Every float type has a NaN.
		}
		high = neighbour(dtype, beyond, -1)
		return -high, high
	}
	if dtype == ops.Bool {
		return 0, 1
	}
	count := math.Ldexp(1, int(8*dtype.Size()))
	if signed := holds(dtype, ops.Number{Int: -1}); signed {
		low = -count / 2
	}
	return max(low, -widest), min(low+count-1, widest)
}
