package device

// TensorMapBytes is the size of a CUtensorMap.
const TensorMapBytes = 128

// TensorMap describes a tensor to the GPU's copy engine (TMA), as the arguments of cuTensorMapEncodeTiled do.
// Its lists start with the innermost dimension.
type TensorMap struct {
	Address uint64
	// DataType, Swizzle, L2Promotion and OOBFill hold values of the driver's enums.
	DataType, Swizzle, L2Promotion, OOBFill int
	// GlobalDim, BoxDim and ElementStrides count elements, and have an item for each dimension.
	GlobalDim, BoxDim, ElementStrides []int64
	// GlobalStrides counts bytes, and has no item for the innermost dimension.
	GlobalStrides []int64
}
