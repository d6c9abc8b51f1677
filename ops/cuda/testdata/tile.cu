#include <cuda.h>
#include <cuda/barrier>

struct Tile { alignas(128) CUtensorMap map; int x, y; };

// Loads one tile by TMA, and copies it out as it lies in shared memory.
extern "C" __global__ void load_tile(const __grid_constant__ Tile tile, char *out, int bytes) {
  __shared__ alignas(1024) char staged[1024];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
  init(&arrived, 1);
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  const unsigned to = __cvta_generic_to_shared(staged);
  const unsigned barrier = __cvta_generic_to_shared(cuda::device::barrier_native_handle(arrived));
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               ::"r"(to), "l"(&tile.map), "r"(tile.x), "r"(tile.y), "r"(barrier) : "memory");
  arrived.wait(cuda::device::barrier_arrive_tx(arrived, 1, bytes));
  for (int i = 0; i < bytes; i++) out[i] = staged[i];
}

extern "C" __global__ void count_nans(int *count, const float *x) { atomicAdd(count, isnan(x[threadIdx.x])); }
