// Plain copies of rows. References are made with them, so they must share no code with the compaction kernels.
#include "arrays.cuh"

// The first row that this thread helps to copy, and the distance to its next.
__device__ __forceinline__ uint64_t first_row() {
  return (uint64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x) / ROW_THREADS;
}
__device__ __forceinline__ uint64_t row_step() { return uint64_t(gridDim.x) * BLOCK_THREADS / ROW_THREADS; }

// All threads of the row call it.
__device__ __forceinline__ void copy_row(uint64_t to, uint64_t from, uint64_t bytes) {
  if ((to | from | bytes) % 16 == 0) {
    for (uint64_t i = threadIdx.x % ROW_THREADS; i < bytes / 16; i += ROW_THREADS)
      reinterpret_cast<uint4 *>(to)[i] = element<uint4>(from, i);
  } else {
    for (uint64_t i = threadIdx.x % ROW_THREADS; i < bytes; i += ROW_THREADS)
      reinterpret_cast<uint8_t *>(to)[i] = element<uint8_t>(from, i);
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) move_rows(const MoveParams p) {
  for (uint64_t row = first_row(); row < p.count * p.rows; row += row_step()) {
    uint64_t move = row / p.rows;
    uint64_t to = element<uint64_t>(p.moves, 2 * move) + row % p.rows * p.to_stride;
    uint64_t from = element<uint64_t>(p.moves, 2 * move + 1) + row % p.rows * p.from_stride;
    copy_row(to, from, p.row_bytes);
  }
}

// The address of a list's slot in one set of pools.
__device__ __forceinline__ uint64_t slot_address(const GatherParams &p, uint64_t pools, const GatherList &list,
                                                 uint64_t slot) {
  uint64_t block = element<uint64_t>(p.blocks, list.first_block + slot / p.tokens_per_block);
  uint64_t place = block + list.offset + slot % p.tokens_per_block * p.token_stride;
  return element<uint64_t>(pools, place >> POOL_SHIFT) + place % (1ull << POOL_SHIFT);
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) gather_rows(const GatherParams p) {
  for (uint64_t row = first_row(); row < p.rows; row += row_step()) {
    uint64_t number = find_range<GatherList>(p.lists, p.list_count, row);
    const GatherList list = element<GatherList>(p.lists, number);
    uint64_t slot = row - (number > 0 ? element<GatherList>(p.lists, number - 1).end : 0);
    uint64_t source = element<uint32_t>(p.indices, list.first_index + slot) - list.first_token;
    if (source == slot) continue;
    copy_row(slot_address(p, p.to, list, slot), slot_address(p, p.from, list, source), p.row_bytes);
  }
}
