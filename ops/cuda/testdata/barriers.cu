// Kernels that need different things of their launch.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__device__ __noinline__ void wait_for_all() { cg::this_grid().sync(); }

// Each thread block sees that all have arrived.
extern "C" __global__ void all_arrive(int *arrived, int *seen) {
  atomicAdd(arrived, 1);
  wait_for_all();
  atomicMin(seen, *(volatile int *)arrived);
}

// This one has a grid group, and no barrier.
extern "C" __global__ void count(int *arrived) { atomicAdd(arrived, cg::this_grid().thread_rank() + 1 > 0); }

// This one reads the barrier's address, and does not wait there.
extern "C" __global__ void is_cooperative(int *answer) { *answer = cg::this_grid().is_valid(); }

#if __CUDA_ARCH__ >= 900
extern "C" __global__ void cluster_size(int *size) {
  const dim3 blocks = cg::this_cluster().dim_blocks();
  size[0] = blocks.x, size[1] = blocks.y, size[2] = blocks.z;
}

extern "C" __global__ void __cluster_dims__(2, 3) fixed(int *size) { *size = cg::this_cluster().num_blocks(); }
#endif
