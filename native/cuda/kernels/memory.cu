// Fills and compares spans of any size and alignment, 16 bytes a thread.
#include "../../host/pattern.h"
#include "params.h"

constexpr uint64_t NOWHERE = ~0ull;

// The 16 bytes that start `skip` bytes, fewer than 4, into five words.
__device__ __forceinline__ uint4 shifted(uint4 w, uint32_t fifth, uint32_t skip) {
  uint32_t bits = skip * 8;
  return {__funnelshift_r(w.x, w.y, bits), __funnelshift_r(w.y, w.z, bits),
          __funnelshift_r(w.z, w.w, bits), __funnelshift_r(w.w, fifth, bits)};
}

// Bytes 16 * index onwards of the seeded stream.
__device__ __forceinline__ uint4 seeded_vector(uint64_t seed, uint64_t index) {
  uint64_t key = pattern_page_key(seed, index / (PATTERN_PAGE_WORDS / 4));
  uint32_t word = index % (PATTERN_PAGE_WORDS / 4) * 4;
  return {pattern_word(key, word), pattern_word(key, word + 1), pattern_word(key, word + 2),
          pattern_word(key, word + 3)};
}

// The 16 bytes of a pattern from any offset.
__device__ __forceinline__ uint4 generate(Pattern p, uint64_t offset) {
  if (p.kind != PATTERN_SEEDED) {
    bool ramp = p.kind == PATTERN_RAMP;
    uint32_t w = uint8_t(p.value + (ramp ? offset : 0)) * 0x01010101u; // The first byte, four times.
    if (!ramp) return {w, w, w, w};
    return {__vadd4(w, 0x03020100), __vadd4(w, 0x07060504), __vadd4(w, 0x0b0a0908), __vadd4(w, 0x0f0e0d0c)};
  }
  uint4 a = seeded_vector(p.value, offset / 16);
  if (offset % 16 == 0) return a;

  // The bytes lie across two vectors. Shift them down by 8 bytes, by 4, and then by the rest.
  uint4 b = seeded_vector(p.value, offset / 16 + 1);
  if (offset & 8) {
    a = {a.z, a.w, b.x, b.y};
    b = {b.z, b.w, 0, 0};
  }
  if (offset & 4) {
    a = {a.y, a.z, a.w, b.x};
    b.x = b.y;
  }
  return shifted(a, b.x, offset % 4);
}

// One thread's share of a patch that at least 32 threads write.
__device__ __forceinline__ void write_patch(const Patch &p, uint64_t thread, uint64_t threads) {
  // The aligned vectors lie from head up to tail.
  uint64_t head = min(-p.address % 16, p.size);
  uint64_t tail = p.size - (p.size - head) % 16;
#pragma unroll 1
  for (uint64_t at = head + thread * 16; at < tail; at += threads * 16)
    *reinterpret_cast<uint4 *>(p.address + at) = generate(p.pattern, p.offset + at);

  // The bytes before and after the aligned vectors get a thread each.
  uint64_t at = thread < head ? thread : tail + thread - head;
  if (at < p.size) *reinterpret_cast<uint8_t *>(p.address + at) = generate(p.pattern, p.offset + at).x;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) fill(const FillParams p) {
  write_patch({p.address, p.size, 0, p.pattern}, uint64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x,
              uint64_t(gridDim.x) * BLOCK_THREADS);
}

// A warp takes a patch.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) fill_patches(const PatchParams p) {
  uint64_t warp = (uint64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x) / 32;
  if (warp >= p.count) return;
  const Patch patch = reinterpret_cast<const Patch *>(p.patches)[warp];
  write_patch(patch, threadIdx.x % 32, 32);
}

// The 16 bytes at an offset of a span, with zeros past its end. It reads nothing outside the span.
__device__ __forceinline__ uint4 load(uint64_t span, uint64_t size, uint64_t offset) {
  uint64_t address = span + offset;
  if (span % 16 == 0 && offset + 16 <= size) return __ldg(reinterpret_cast<const uint4 *>(address));
  // Away from the ends, five aligned words cover the bytes.
  if (offset > 0 && offset + 20 <= size) {
    auto w = reinterpret_cast<const uint32_t *>(address - address % 4);
    return shifted({__ldg(w), __ldg(w + 1), __ldg(w + 2), __ldg(w + 3)}, __ldg(w + 4), address % 4);
  }
  // At the ends, shift the bytes in one by one.
  uint4 v = {};
#pragma unroll 1
  for (int i = 0; i < 16; i++)
    v = shifted(v, offset + i < size ? *reinterpret_cast<const uint8_t *>(address + i) : 0, 1);
  return v;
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
