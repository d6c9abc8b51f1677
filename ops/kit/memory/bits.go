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
	values := slices.Clone(f.Recipe.Value.Values.Value)
	for i, n := range values {
		if whole := uint32(n.Float64()); whole > math.MaxInt32 && float64(whole) == n.Float64() {
			values[i] = ops.Number{Int: int64(int32(whole))}
		}
	}
	f.Recipe.Value.Values.Value = values
	return f
}
