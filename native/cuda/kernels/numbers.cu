// Fills a span of any alignment by value.
#include "../../host/numbers.h"
#include "params.h"

// A warp takes a page, whose key serves 16 elements of each thread.
template <uint32_t KIND, typename Element> __device__ __forceinline__ void fill(const NumbersParams &p) {
  const Numbers &n = p.numbers;
  uint64_t warp = (uint64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x) / 32;
  uint64_t warps = uint64_t(gridDim.x) * BLOCK_THREADS / 32;
#pragma unroll 1
  for (uint64_t page = p.first / NUMBERS_PAGE + warp; page * NUMBERS_PAGE < p.first + p.count; page += warps) {
    uint64_t key = pattern_page_key(n.seed, page);
#pragma unroll 1
    for (int32_t index = threadIdx.x % 32; index < NUMBERS_PAGE; index += 32) {
      uint64_t at = page * NUMBERS_PAGE + index - p.first; // It wraps for an element before the first.
      Element bits = KIND < NUMBERS_SERIES
                         ? numbers_whole(n, KIND, page, key, index)
                         : numbers_encode(numbers_value(n, KIND, page, key, index), sizeof bits, n.exponent_bits);
      if (at >= p.count) continue;
      if (p.address % sizeof bits == 0) {
        reinterpret_cast<Element *>(p.address)[at] = bits;
        continue;
      }
      // An unaligned element is stored byte by byte.
#pragma unroll 1
      for (uint32_t i = 0; i < sizeof bits; i++)
        reinterpret_cast<uint8_t *>(p.address)[at * sizeof bits + i] = bits >> 8 * i;
    }
  }
}

template <uint32_t KIND> __device__ __forceinline__ void fill(const NumbersParams &p) {
  switch (p.numbers.size) {
  case 1: return fill<KIND, uint8_t>(p);
  case 2: return fill<KIND, uint16_t>(p);
  case 4: return fill<KIND, uint32_t>(p);
  case 8: return fill<KIND, uint64_t>(p);
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) fill_numbers(const NumbersParams p) {
  switch (p.numbers.kind) {
  case NUMBERS_WHOLE_SERIES: return fill<NUMBERS_WHOLE_SERIES>(p);
  case NUMBERS_WHOLE_UNIFORM: return fill<NUMBERS_WHOLE_UNIFORM>(p);
  case NUMBERS_SERIES: return fill<NUMBERS_SERIES>(p);
  case NUMBERS_UNIFORM: return fill<NUMBERS_UNIFORM>(p);
  case NUMBERS_NORMAL: return fill<NUMBERS_NORMAL>(p);
  }
}
