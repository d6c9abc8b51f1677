package memory

import (
	"math"
	"slices"

	"scenariorunner/ops"
)

// Signed respells the unsigned values of a fill as the int32 values with the same bits,
// if the buffer has [ops.Buffer.BitFields]. Any other buffer gets the fill unchanged.
func Signed(f ops.Fill, b *ops.Buffer) ops.Fill {
	if !b.BitFields || b.DType != ops.Int32 {
		return f
	}
	recipe := &f.Recipe.Value
	recipe.Constant.Value = asInt32(recipe.Constant.Value)
	values := slices.Clone(recipe.Values.Value)
	for i, value := range values {
		values[i] = asInt32(value)
	}
	recipe.Values.Value = values
	return f
}

// asInt32 respells a uint32 whose bit 31 is set, and leaves any other number as it is.
func asInt32(n ops.Number) ops.Number {
	bits := uint32(n.Float64())
	isUint32 := float64(bits) == n.Float64()
	if isUint32 && bits > math.MaxInt32 {
		return ops.Number{Int: int64(int32(bits))}
	}
	return n
}
