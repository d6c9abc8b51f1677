package memory

import (
	"math"
	"slices"

	"scenariorunner/ops"
)

// Add sums sizes, none negative. Overflow is [ops.Invalid].
func Add(sizes ...int64) (int64, error) {
	var sum int64
	for _, size := range sizes {
		if size < 0 || size > math.MaxInt64-sum {
			return 0, ops.Errorf(ops.Invalid, "the sum of %v overflows a 64-bit size", sizes)
		}
		sum += size
	}
	return sum, nil
}

// TensorSize gives the bytes in a tensor. Overflow is [ops.Invalid].
func TensorSize(dtype ops.DType, shape []int64) (int64, error) {
	sizes := append(slices.Clip(shape), dtype.Size())
	if slices.Contains(sizes, 0) {
		return 0, nil
	}
	product := int64(1)
	for _, size := range sizes {
		if size < 0 || size > math.MaxInt64/product {
			return 0, ops.Errorf(ops.Invalid, "the product of %v overflows a 64-bit size", sizes)
		}
		product *= size
	}
	return product, nil
}

// AlignUp rounds size up to a multiple of align, which is positive. Overflow is [ops.Invalid].
func AlignUp(size, align int64) (int64, error) {
	return Add(size, Padding(uint64(size), align))
}

// Padding gives the bytes from address to the next multiple of align, which is positive.
func Padding(address uint64, align int64) int64 {
	return (align - int64(address%uint64(align))) % align
}

// CheckAlign refuses an argument named align that is not a power of two, as a mistake.
func CheckAlign(align int64) error {
	if align <= 0 || align&(align-1) != 0 {
		return ops.Mistakef("align", "align must be a power of two, not %d", align)
	}
	return nil
}
