// A KV compaction for increasing lists, on a grid of [batch, heads, planes].
// Each thread owns some byte columns of the rows, so no thread waits for another.
#include "params.h"

__global__ void compact(const Params p) {
  const int64_t batch = gridDim.x;
  const int64_t heads = gridDim.y;
  const int64_t planes = gridDim.z;
  const int64_t seq = blockIdx.x;
  const int64_t head = blockIdx.y;
  const int64_t plane = blockIdx.z;
  const uint32_t *blocks = p.table + (seq * planes + plane) * p.max_blocks;
  const int32_t *list = p.indices + head * p.offsets[batch] + p.offsets[seq];
  const int32_t kept = p.offsets[seq + 1] - p.offsets[seq];

  auto row = [&](int token) {
    const int32_t tokens_per_block = p.pools.tokens_per_block;
    const uint32_t entry = blocks[token / tokens_per_block];
    const int64_t block = entry & 0x7fffffff;
    // The bug looks for every block in the primary pool.
    const bool is_secondary = (entry >> 31) && !BUG;
    uint8_t *pool = is_secondary ? p.pools.secondary : p.pools.primary;
    const int64_t row_in_pool = (block * heads + head) * tokens_per_block + token % tokens_per_block;
    return pool + row_in_pool * p.pools.row_bytes;
  };

  for (int slot = 0; slot < kept; slot++) {
    uint8_t *to = row(slot);
    const uint8_t *from = row(list[slot]);
    for (int column = threadIdx.x; column < p.pools.row_bytes; column += blockDim.x) {
      to[column] = from[column];
    }
  }
}
