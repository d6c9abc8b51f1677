// Counts the elements that differ in a block's share of two spans, and finds the first of them.
#pragma once
#include "params.h"

constexpr uint64_t NOWHERE = ~0ull;

// differences(offset) takes the 16 bytes there, and sets bit i if an element that differs starts at offset + i.
template <typename Differences>
__device__ __forceinline__ void report_differences(const DiffParams &p, Differences differences) {
  constexpr uint64_t STRIDE = BLOCK_THREADS * 16;
  __shared__ unsigned long long total, lowest[DIFF_PLACES];
  if (threadIdx.x == 0) total = 0;
  if (threadIdx.x < DIFF_PLACES) lowest[threadIdx.x] = NOWHERE;

  // Each thread counts its differences. Its first vector that differs is at `at`,
  // and `pending` has a bit for each element of that vector that is not reported yet.
  uint64_t start = blockIdx.x * p.share;
  uint64_t end = min(start + p.share, p.size);
  uint64_t count = 0;
  uint64_t at = 0;
  uint32_t pending = 0;
#pragma unroll 1
  for (uint64_t offset = start + threadIdx.x * 16; offset < end; offset += STRIDE) {
    uint32_t mask = differences(offset);
    count += __popc(mask);
    if (!pending) {
      pending = mask;
      at = offset;
    }
  }
  if (!__syncthreads_or(pending)) return;
  if (count) atomicAdd(&total, count);

  // Each round reports the lowest place of any thread, and that thread looks for its next.
  auto &finding = reinterpret_cast<Finding *>(p.findings)[blockIdx.x];
#pragma unroll 1
  for (int round = 0; round < DIFF_PLACES; round++) {
    uint64_t place = at + __ffs(pending) - 1;
    if (pending) atomicMin(&lowest[round], place);
    __syncthreads();
    if (!pending || place != lowest[round]) continue;
    finding.first[round] = place / p.element_size;
    pending &= pending - 1; // Clear the lowest bit.
    if (--count == 0) continue;
    while (!pending && (at += STRIDE) < end) pending = differences(at);
  }
  if (threadIdx.x == 0) finding.count = total;
}
