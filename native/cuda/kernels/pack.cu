// Gathers a cache's rows into one buffer, or scatters them from it. A head's
// tokens in one block are a fragment, which is contiguous on both sides.
#include "cache.cuh"

template <typename Vector, bool UNPACK>
__device__ __forceinline__ void pack(const PackParams &p) {
  uint32_t item = (uint64_t(blockIdx.x) * PACK_THREADS + threadIdx.x) >> p.team_shift;
  if (item >= p.items) return;

  // Each divide takes one index off item, which then counts blocks, and at last layers.
  uint32_t part = divide(item, p.parts);
  uint32_t head = divide(item, p.heads);
  uint32_t entry = word_at(p.blocks, item);
  const PackedBlock block = reinterpret_cast<const PackedBlock *>(p.places)[divide(item, p.layer_blocks)];

  // The fragment's address on each side.
  uint64_t packed = p.packed + item * p.layer_bytes + (block.first_row + uint64_t(head) * block.length) * p.row_bytes;
  uint64_t cached =
      (entry >> 31 ? p.secondary : p.primary) + (entry & 0x7fffffff) * p.block_bytes + head * p.head_bytes;

  // The thread moves PACK_HELD vectors, a team's width apart. It starts all its loads before any store.
  uint64_t first = (uint64_t(part) * PACK_HELD << p.team_shift) + (threadIdx.x & ((1u << p.team_shift) - 1));
  int64_t left = block.tokens * p.row_bytes / sizeof(Vector) - first;
  auto from = reinterpret_cast<const Vector *>(UNPACK ? packed : cached) + first;
  auto to = reinterpret_cast<Vector *>(UNPACK ? cached : packed) + first;
  Vector held[PACK_HELD];
#pragma unroll
  for (int i = 0; i < PACK_HELD; i++)
    if (i << p.team_shift < left) held[i] = __ldcg(from + (i << p.team_shift));
#pragma unroll
  for (int i = 0; i < PACK_HELD; i++)
    if (i << p.team_shift < left) __stcg(to + (i << p.team_shift), held[i]);
}

#define KERNELS(BYTES, Vector)                                                                     \
  extern "C" __global__ void __launch_bounds__(PACK_THREADS) pack_##BYTES(const PackParams p) {    \
    pack<Vector, false>(p);                                                                        \
  }                                                                                                \
  extern "C" __global__ void __launch_bounds__(PACK_THREADS) unpack_##BYTES(const PackParams p) {  \
    pack<Vector, true>(p);                                                                         \
  }

KERNELS(16, uint4)
KERNELS(4, uint32_t)
KERNELS(1, uint8_t)
