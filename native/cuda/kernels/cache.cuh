// Addressing in a paged KV cache, for the kernels that compact and pack it.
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

// The address of a token's row. The top bit of a table's entry chooses the pool.
__device__ __forceinline__ uint64_t row_address(const Cache &c, uint32_t seq, uint32_t plane, uint32_t head,
                                                uint32_t token) {
  uint32_t entry = word_at(c.table, (uint64_t(seq) * c.planes + plane) * c.max_blocks + (token >> c.block_shift));
  uint64_t block = entry & 0x7fffffff;
  uint64_t row = ((block * c.heads + head) << c.block_shift) + (token & ((1u << c.block_shift) - 1));
  return (entry >> 31 ? c.secondary : c.primary) + row * c.row_bytes;
}
