// Addressing in a paged KV cache, for the kernels that compact it and move its rows.
#pragma once
#include "params.h"

// Reads an element of a read-only array of 32-bit words.
__device__ __forceinline__ uint32_t word_at(uint64_t array, uint64_t index) {
  return __ldg(reinterpret_cast<const uint32_t *>(array) + index);
}

// Divides n in place, and gives the remainder.
__device__ __forceinline__ uint32_t divide(uint32_t &n, Divisor d) {
  uint32_t quotient = __umul64hi(n + 1, d.inverse);
  uint32_t remainder = n - quotient * d.value;
  n = quotient;
  return remainder;
}

// The address of a row. in_block is the distance from its block's place to the first slot of its head.
// The top bit of a table's entry leads to the second pool.
__device__ __forceinline__ uint64_t address_of(const Addressing &a, uint32_t entry, uint64_t in_block, uint32_t slot) {
  uint64_t place = (entry & 0x7fffffff) * a.block_stride + in_block + slot * a.token_stride;
  if (!a.pools) return (entry >> 31 ? a.second_pool : a.first_pool) + place;
  return __ldg(reinterpret_cast<const uint64_t *>(a.pools) + (place >> POOL_SHIFT)) + place % (1ull << POOL_SHIFT);
}

// One head of one sequence, in the first plane.
struct Lane {
  uint64_t in_block;
  uint32_t first_entry;
};

// seq counts the sequences of all layers.
__device__ __forceinline__ Lane find_lane(const Cache &c, uint32_t seq, uint32_t head) {
  uint32_t layer = seq;
  seq = divide(layer, c.seqs_per_layer);
  return {layer * c.addressing.layer_stride + head * c.addressing.head_stride,
          layer * c.layer_entries + seq * c.seq_entries};
}

// The address of a token's row.
template <bool SIZE_COMPILED_IN = false>
__device__ __forceinline__ uint64_t row_address(const Cache &c, Lane lane, uint32_t plane, uint32_t token) {
  // A size that is compiled in has no inverse, since the compiler divides by it faster.
  const Divisor size = c.addressing.tokens_per_block;
  uint32_t block = SIZE_COMPILED_IN ? token / size.value : token;
  uint32_t slot = SIZE_COMPILED_IN ? token % size.value : divide(block, size);
  uint32_t entry = word_at(c.table, lane.first_entry + plane * c.plane_entries + block);
  return address_of(c.addressing, entry, lane.in_block + plane * c.addressing.plane_stride, slot);
}
