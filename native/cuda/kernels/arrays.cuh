// Reads the arrays that the host uploads for rows.cu and judge.cu. Those two files check the compaction
// and transfer kernels, which therefore must not include this one.
#pragma once
#include "params.h"

template <typename T>
__device__ __forceinline__ T &element(uint64_t array, uint64_t index) {
  return reinterpret_cast<T *>(array)[index];
}

// The index of the range that holds a row. The array has count consecutive ranges of rows,
// and each range's field `end` is the first row past it.
template <typename Range>
__device__ __forceinline__ uint64_t find_range(uint64_t ranges, uint64_t count, uint64_t row) {
  uint64_t low = 0, high = count - 1;
  while (low < high) {
    uint64_t middle = (low + high) / 2;
    if (element<Range>(ranges, middle).end > row)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}
