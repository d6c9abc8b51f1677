//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import "scenariorunner/native/device"

// poolAddresses lists the addresses of pools, for a kernel to read.
func poolAddresses(pools []device.Span) []byte {
	addresses := make([]uint64, len(pools))
	for i, pool := range pools {
		addresses[i] = pool.Address
	}
	return bytesOf(addresses)
}

// nativeAddressing converts an addressing whose [poolAddresses] lie at the address pools on the GPU.
func nativeAddressing(a *device.Addressing, pools uint64) C.Addressing {
	native := C.Addressing{
		pools:            C.uint64_t(pools),
		layer_stride:     C.uint64_t(a.Strides.Layer),
		block_stride:     C.uint64_t(a.Strides.Block),
		plane_stride:     C.uint64_t(a.Strides.Plane),
		head_stride:      C.uint64_t(a.Strides.Head),
		token_stride:     C.uint64_t(a.Strides.Token),
		tokens_per_block: divisor(a.TokensPerBlock),
	}
	native.first_pool = C.uint64_t(poolAddress(a, 0))
	native.second_pool = C.uint64_t(poolAddress(a, 1))
	return native
}

// poolAddress gives 0 for a pool that the cache lacks.
func poolAddress(a *device.Addressing, pool int) uint64 {
	if pool >= len(a.Pools) {
		return 0
	}
	return a.Pools[pool].Address
}
