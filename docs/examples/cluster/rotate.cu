// Each thread block reads the shared memory of the next block in its cluster.
#include <cooperative_groups.h>

extern "C" __global__ void rotate(int *out, const int *in) {
  const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
  __shared__ int own;
  own = in[blockIdx.x];
  cluster.sync();
#if BUG == 1  // It takes every cluster to have two blocks.
  const int next = cluster.block_rank() ^ 1;
#else
  const int next = (cluster.block_rank() + 1) % cluster.num_blocks();
#endif
  out[blockIdx.x] = *cluster.map_shared_rank(&own, next);
  // A block's shared memory must last until its neighbour has read it.
  cluster.sync();
}
