//go:build cuda

package cuda

/*
#include <string.h>
#include <cuda.h>

// The driver needs an aligned CUtensorMap, which Go cannot allocate.
static CUresult encode_tensor_map(void *bytes, int data_type, unsigned rank, CUdeviceptr address,
		const cuuint64_t *global_dim, const cuuint64_t *global_strides,
		const cuuint32_t *box_dim, const cuuint32_t *element_strides,
		int swizzle, int l2_promotion, int oob_fill) {
	_Alignas(128) CUtensorMap map = {0};
	CUresult result = cuTensorMapEncodeTiled(&map, data_type, rank, (void *)address, global_dim, global_strides,
		box_dim, element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, l2_promotion, oob_fill);
	memcpy(bytes, &map, sizeof map);
	return result;
}
*/
import "C"

import (
	"unsafe"

	"scenariorunner/native/device"
)

func (g *gpu) EncodeTensorMap(m device.TensorMap) ([]byte, error) {
	if err := g.needCapability(hopper, "a tensor map (TMA)"); err != nil {
		return nil, err
	}
	encoded := make([]byte, device.TensorMapBytes)
	err := g.do("encode the tensor map", func() error {
		return check(C.encode_tensor_map(unsafe.Pointer(&encoded[0]),
			C.int(m.DataType), C.uint(len(m.GlobalDim)), C.CUdeviceptr(m.Address),
			cArray[C.cuuint64_t](m.GlobalDim), cArray[C.cuuint64_t](m.GlobalStrides),
			cArray[C.cuuint32_t](m.BoxDim), cArray[C.cuuint32_t](m.ElementStrides),
			C.int(m.Swizzle), C.int(m.L2Promotion), C.int(m.OOBFill)))
	})
	return encoded, err
}

// cArray converts a list for the driver, which refuses a null pointer even for an empty list.
func cArray[T C.cuuint32_t | C.cuuint64_t](list []int64) *T {
	array := make([]T, len(list)+1)
	for i, item := range list {
		array[i] = T(item)
	}
	return &array[0]
}
