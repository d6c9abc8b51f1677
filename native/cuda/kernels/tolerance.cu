// Compares two spans of any size and alignment within a tolerance, 16 bytes a thread.
#include "bytes.cuh"
#include "diff.cuh"

// Element i of a vector.
template <int SIZE>
__device__ __forceinline__ uint64_t element_of(uint4 v, int i) {
  const uint32_t words[] = {v.x, v.y, v.z, v.w};
  if constexpr (SIZE == 8)
    return uint64_t(words[2 * i + 1]) << 32 | words[2 * i];
  else
    return words[i * SIZE / 4] >> i * SIZE % 4 * 8 & (~0u >> (32 - 8 * SIZE));
}

// Bit i is set if an element that is too far off starts at byte i.
template <int SIZE>
__device__ __forceinline__ uint32_t mismatch_mask(Tolerance t, uint4 actual, uint4 expected) {
  uint32_t mask = 0;
#pragma unroll
  for (int i = 0; i < 16 / SIZE; i++)
    mask |= !tolerance_allows(t, element_of<SIZE>(actual, i), element_of<SIZE>(expected, i)) << i * SIZE;
  return mask;
}

// EXPONENT_BITS is 0 for integers. Past the spans' end, both sides read as zeros, which every tolerance allows.
template <int SIZE, int EXPONENT_BITS>
__device__ __forceinline__ void diff_within(const DiffParams &p) {
  Tolerance t = p.tolerance;
  t.size = SIZE;
  t.exponent_bits = EXPONENT_BITS;
  if (EXPONENT_BITS > 0)
    t.kind = ELEMENT_FLOAT;
  else
    __builtin_assume(t.kind != ELEMENT_FLOAT);
  report_differences(p, [&](uint64_t offset) {
    return mismatch_mask<SIZE>(t, load(p.a, p.size, offset), load(p.b, p.size, offset));
  });
}

#define KERNEL(SIZE, EXPONENT_BITS)                                                                                  \
  extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) within_##SIZE##_##EXPONENT_BITS(const DiffParams p) { \
    diff_within<SIZE, EXPONENT_BITS>(p);                                                                             \
  }

KERNEL(1, 0)
KERNEL(2, 0)
KERNEL(4, 0)
KERNEL(8, 0)
KERNEL(1, 4)
KERNEL(1, 5)
KERNEL(2, 5)
KERNEL(2, 8)
KERNEL(4, 8)
KERNEL(8, 11)
