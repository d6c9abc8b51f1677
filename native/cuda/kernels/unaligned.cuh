// Moves bytes between addresses of any alignment, by the aligned 16-byte vectors of the target.
#pragma once
#include <stdint.h>

// The aligned vector at an address, with zeros in place of the bytes from end on.
__device__ __noinline__ uint4 load_up_to(uint64_t address, uint64_t end) {
  uint4 v = {};
#pragma unroll 1
  for (int i = 0; i < 16; i++) {
    uint32_t byte = address + i < end ? *reinterpret_cast<const uint8_t *>(address + i) : 0;
    v = {__funnelshift_r(v.x, v.y, 8), __funnelshift_r(v.y, v.z, 8), __funnelshift_r(v.z, v.w, 8),
         __funnelshift_r(v.w, byte, 8)};
  }
  return v;
}

// The 16 bytes at an offset from some vectors. The offset may be negative. Without BYTES, 4 divides it.
template <bool BYTES>
__device__ __forceinline__ uint4 read_unaligned(const uint4 *vectors, int32_t offset) {
  uint4 a = vectors[offset >> 4], b = vectors[(offset >> 4) + 1];
  uint32_t skip = offset & 15;
  if (skip & 8) {
    a = {a.z, a.w, b.x, b.y};
    b = {b.z, b.w, 0, 0};
  }
  if (skip & 4) {
    a = {a.y, a.z, a.w, b.x};
    b.x = b.y;
  }
  if (!BYTES) return a;
  uint32_t bits = skip % 4 * 8;
  return {__funnelshift_r(a.x, a.y, bits), __funnelshift_r(a.y, a.z, bits), __funnelshift_r(a.z, a.w, bits),
          __funnelshift_r(a.w, b.x, bits)};
}

// The first `count` bytes of one vector, and the later bytes of another.
__device__ __forceinline__ uint4 splice(uint4 front, uint4 back, int32_t count) {
  auto word = [&](uint32_t f, uint32_t b, int32_t at) {
    uint32_t from_front = __funnelshift_lc(~0u, 0, 8 * max(count - at, 0));
    return (f & from_front) | (b & ~from_front);
  };
  return {word(front.x, back.x, 0), word(front.y, back.y, 4), word(front.z, back.z, 8), word(front.w, back.w, 12)};
}

// Stores the bytes from first up to end of one word of a vector, and fewer than 4.
__device__ __forceinline__ void store_bytes(uint8_t *vector, uint4 v, uint32_t first, uint32_t end) {
  uint32_t word = first & 8 ? (first & 4 ? v.w : v.z) : (first & 4 ? v.y : v.x);
  word >>= first % 4 * 8;
#pragma unroll
  for (uint32_t i = 0; i < 3; i++)
    if (first + i < end) __stcg(vector + first + i, uint8_t(word >> 8 * i));
}

// Stores the bytes of a vector from first up to end, at their places in the aligned vector at an address.
template <bool BYTES>
__device__ __forceinline__ void store_part(uint64_t address, uint4 v, uint32_t first, uint32_t end) {
  if (end - first == 16) {
    __stcg(reinterpret_cast<uint4 *>(address), v);
    return;
  }
  const uint32_t words[] = {v.x, v.y, v.z, v.w};
#pragma unroll
  for (uint32_t i = 0; i < 4; i++)
    if (first <= 4 * i && 4 * i + 4 <= end) __stcg(reinterpret_cast<uint32_t *>(address) + i, words[i]);
  if (BYTES) {
    // Whole words cover the bytes from words_first up to words_end.
    uint32_t words_first = min((first + 3) & ~3u, end);
    uint32_t words_end = max(end & ~3u, words_first);
    store_bytes(reinterpret_cast<uint8_t *>(address), v, first, words_first);
    store_bytes(reinterpret_cast<uint8_t *>(address), v, words_end, end);
  }
}
