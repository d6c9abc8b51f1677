// A plain KV compaction, to start your own from. It is right for increasing lists.
//
//   nvcc -ptx -arch=sm_75 columns.cu
//
// The PTX beside this file has its .version lowered to 8.0, so that every CUDA 12 driver takes it.

#include <stdint.h>

// A thread block takes one plane of one head of one sequence: launch a grid of
// [batch, heads, planes]. Each thread owns some byte columns of the rows and
// walks the list in order, so no thread ever needs to wait for another.
extern "C" __global__ void compact_columns(
    uint8_t *primary, uint8_t *secondary, const uint32_t *table, const int32_t *indices, const int32_t *offsets,
    int64_t batch, int64_t heads, int64_t planes, int64_t row_bytes, int64_t tokens_per_block, int64_t max_blocks) {
  const int64_t seq = blockIdx.x;
  const int64_t head = blockIdx.y;
  const int64_t plane = blockIdx.z;
  const uint32_t *blocks = table + (seq * planes + plane) * max_blocks;
  const int32_t *list = indices + head * offsets[batch] + offsets[seq];
  const int32_t kept = offsets[seq + 1] - offsets[seq];

  // The top bit of a table's entry picks the pool, and the other bits are the block's number.
  auto row = [&](int64_t token) {
    const uint32_t entry = blocks[token / tokens_per_block];
    const int64_t block = entry & 0x7fffffff;
    uint8_t *pool = entry >> 31 ? secondary : primary;
    return pool + ((block * heads + head) * tokens_per_block + token % tokens_per_block) * row_bytes;
  };

  for (int32_t slot = 0; slot < kept; slot++) {
    uint8_t *to = row(slot);
    const uint8_t *from = row(list[slot]);
    for (int64_t column = threadIdx.x; column < row_bytes; column += blockDim.x) {
      to[column] = from[column];
    }
  }
}
