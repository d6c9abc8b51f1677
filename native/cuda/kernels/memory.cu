// Fills and compares spans of any size and alignment, 16 bytes a thread.
#include "bytes.cuh"

constexpr uint64_t NOWHERE = ~0ull;

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) fill(const FillParams p) {
  uint64_t thread = uint64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x;
  uint64_t threads = uint64_t(gridDim.x) * BLOCK_THREADS;

  // The aligned vectors lie from head up to tail.
  uint64_t head = min(-p.address % 16, p.size);
  uint64_t tail = p.size - (p.size - head) % 16;
#pragma unroll 1
  for (uint64_t at = head + thread * 16; at < tail; at += threads * 16)
    *reinterpret_cast<uint4 *>(p.address + at) = generate(p.pattern, at);

  // The bytes before and after the aligned vectors get a thread each.
  uint64_t at = thread < head ? thread : tail + thread - head;
  if (at < p.size) *reinterpret_cast<uint8_t *>(p.address + at) = generate(p.pattern, at).x;
}

// Bit i is set if byte i of the word is not 0.
__device__ __forceinline__ uint32_t nonzero_bytes(uint32_t word) {
  return (__vcmpne4(word, 0) & 0x08040201) * 0x01010101 >> 24;
}

// Bit i is set if an element that differs starts at offset + i.
__device__ __forceinline__ uint32_t differences(const DiffParams &p, uint64_t offset) {
  uint4 a = load(p.a, p.size, offset);
  uint4 b = p.b ? load(p.b, p.size, offset) : generate(p.pattern, offset);
  a = {a.x ^ b.x, a.y ^ b.y, a.z ^ b.z, a.w ^ b.w};
  if ((a.x | a.y | a.z | a.w) == 0) return 0;

  uint32_t mask = nonzero_bytes(a.x) | nonzero_bytes(a.y) << 4 | nonzero_bytes(a.z) << 8 | nonzero_bytes(a.w) << 12;
  if (p.size - offset < 16) mask &= (1u << (p.size - offset)) - 1;
  // Fold the bits of an element's bytes into the bit of its first byte.
  if (p.element_size >= 2) mask = (mask | mask >> 1) & 0x5555;
  if (p.element_size >= 4) mask = (mask | mask >> 2) & 0x1111;
  if (p.element_size >= 8) mask = (mask | mask >> 4) & 0x0101;
  return mask;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) diff(const DiffParams p) {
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
    uint32_t mask = differences(p, offset);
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
    while (!pending && (at += STRIDE) < end) pending = differences(p, at);
  }
  if (threadIdx.x == 0) finding.count = total;
}
