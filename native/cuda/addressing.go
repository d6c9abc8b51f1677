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

// hasSeparateAxes reports whether a stride leads from one pool to another.
func hasSeparateAxes(a *device.Addressing) bool { return a.OneTable && len(a.Pools) > 1 }

// separatePools is [poolAddresses] for the kernels of cache.cuh, which need that list only for separate axes.
func separatePools(a *device.Addressing) []byte {
	if !hasSeparateAxes(a) {
		return nil
	}
	return poolAddresses(a.Pools)
}

// nativeAddressing converts an addressing whose [separatePools] lie at the address pools on the GPU.
func nativeAddressing(a *device.Addressing, pools uint64) C.Addressing {
	native := C.Addressing{
		first_pool:       C.uint64_t(poolAddress(a, 0)),
		second_pool:      C.uint64_t(poolAddress(a, 1)),
		layer_stride:     C.uint64_t(a.Strides.Layer),
		block_stride:     C.uint64_t(a.Strides.Block),
		plane_stride:     C.uint64_t(a.Strides.Plane),
		head_stride:      C.uint64_t(a.Strides.Head),
		token_stride:     C.uint64_t(a.Strides.Token),
		tokens_per_block: divisor(a.TokensPerBlock),
	}
	if hasSeparateAxes(a) {
		native.pools = C.uint64_t(pools)
	}
	return native
}

// poolAddress gives 0 for a pool that the cache lacks.
func poolAddress(a *device.Addressing, pool int) uint64 {
	if pool >= len(a.Pools) {
		return 0
	}
	return a.Pools[pool].Address
}
