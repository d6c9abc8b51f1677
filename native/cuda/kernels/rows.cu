// Copies rows between addresses that the host has worked out. References are
// made with it, so it must share no code with the compaction kernels.
#include "params.h"

// Eight threads take a row.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) move_rows(const MoveParams p) {
  uint64_t thread = uint64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x;
  for (uint64_t row = thread / 8; row < p.count * p.rows; row += uint64_t(gridDim.x) * BLOCK_THREADS / 8) {
    auto move = reinterpret_cast<const uint64_t *>(p.moves) + 2 * (row / p.rows);
    uint64_t to = move[0] + row % p.rows * p.to_stride;
    uint64_t from = move[1] + row % p.rows * p.from_stride;
    if ((to | from | p.row_bytes) % 16 == 0) {
      for (uint64_t i = thread % 8; i < p.row_bytes / 16; i += 8)
        reinterpret_cast<uint4 *>(to)[i] = reinterpret_cast<const uint4 *>(from)[i];
    } else {
      for (uint64_t i = thread % 8; i < p.row_bytes; i += 8)
        reinterpret_cast<uint8_t *>(to)[i] = reinterpret_cast<const uint8_t *>(from)[i];
    }
  }
}
