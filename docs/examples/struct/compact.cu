// A KV compaction for increasing lists, on a grid of [batch, heads, planes].
// Each thread owns some byte columns of the rows, so none waits for another.
#include "params.h"

__global__ void compact(const Params p) {
  const int64_t seq = blockIdx.x, head = blockIdx.y, plane = blockIdx.z;
  const uint32_t *blocks = p.table + (seq * gridDim.z + plane) * p.max_blocks;
  const int32_t *list = p.indices + head * p.offsets[gridDim.x] + p.offsets[seq];

  auto row = [&](int token) {
    const uint32_t entry = blocks[token / p.pools.tokens_per_block];
    const int64_t block = entry & 0x7fffffff;
    // The bug takes every block for one of the primary pool.
    uint8_t *pool = entry >> 31 && !BUG ? p.pools.secondary : p.pools.primary;
    return pool + ((block * gridDim.y + head) * p.pools.tokens_per_block + token % p.pools.tokens_per_block) * p.pools.row_bytes;
  };

  for (int slot = 0; slot < p.offsets[seq + 1] - p.offsets[seq]; slot++) {
    uint8_t *to = row(slot);
    const uint8_t *from = row(list[slot]);
    for (int column = threadIdx.x; column < p.pools.row_bytes; column += blockDim.x) to[column] = from[column];
  }
}
