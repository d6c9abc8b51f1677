package memory

import (
	"math"
	"slices"

	"scenariorunner/ops"
)

// Signed gives the fill in the spelling of the buffer's dtype, which differs only for [ops.Buffer.BitFields].
func Signed(f ops.Fill, b *ops.Buffer) ops.Fill {
	if !b.BitFields || b.DType != ops.Int32 {
		return f
	}
	r := &f.Recipe.Value
	r.Constant.Value, r.Values.Value = signed(r.Constant.Value), slices.Clone(r.Values.Value)
	for i, n := range r.Values.Value {
		r.Values.Value[i] = signed(n)
	}
	return f
}

func signed(n ops.Number) ops.Number {
	if whole := uint32(n.Float64()); whole > math.MaxInt32 && float64(whole) == n.Float64() {
		return ops.Number{Int: int64(int32(whole))}
	}
	return n
}
