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

// The 16 bytes at any offset from an aligned address. The offset may be negative.
__device__ __forceinline__ uint4 read_unaligned(const uint8_t *aligned, int32_t offset) {
  const uint32_t *w = reinterpret_cast<const uint32_t *>(aligned + (offset & ~3));
  // A funnel shift takes its count modulo 32.
  uint32_t bits = 8 * offset;
  return {__funnelshift_r(w[0], w[1], bits), __funnelshift_r(w[1], w[2], bits), __funnelshift_r(w[2], w[3], bits),
          __funnelshift_r(w[3], w[4], bits)};
}

// The first `count` of the 16 bytes at the offset front, and the rest of those at back.
// Unless ANY_ALIGNMENT is set, 4 divides all three numbers.
template <bool ANY_ALIGNMENT>
__device__ __forceinline__ uint4 read_spliced(const uint8_t *aligned, int32_t front, int32_t back, int32_t count) {
  if constexpr (ANY_ALIGNMENT) {
    uint4 f = read_unaligned(aligned, front);
    if (count == 16) return f;
    uint4 b = read_unaligned(aligned, back);
    auto word = [&](uint32_t of_front, uint32_t of_back, int32_t at) {
      uint32_t from_front = __funnelshift_lc(~0u, 0, 8 * max(count - at, 0));
      return (of_front & from_front) | (of_back & ~from_front);
    };
    return {word(f.x, b.x, 0), word(f.y, b.y, 4), word(f.z, b.z, 8), word(f.w, b.w, 12)};
  } else {
    auto word = [&](int32_t at) {
      return *reinterpret_cast<const uint32_t *>(aligned + (at < count ? front : back) + at);
    };
    return {word(0), word(4), word(8), word(12)};
  }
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
template <bool ANY_ALIGNMENT>
__device__ __forceinline__ void store_part(uint64_t address, uint4 v, uint32_t first, uint32_t end) {
  if (end - first == 16) {
    __stcg(reinterpret_cast<uint4 *>(address), v);
    return;
  }
  const uint32_t words[] = {v.x, v.y, v.z, v.w};
#pragma unroll
  for (uint32_t i = 0; i < 4; i++)
    if (first <= 4 * i && 4 * i + 4 <= end) __stcg(reinterpret_cast<uint32_t *>(address) + i, words[i]);
  if (ANY_ALIGNMENT) {
    // Whole words cover the bytes from words_first up to words_end.
    uint32_t words_first = min((first + 3) & ~3u, end);
    uint32_t words_end = max(end & ~3u, words_first);
    store_bytes(reinterpret_cast<uint8_t *>(address), v, first, words_first);
    store_bytes(reinterpret_cast<uint8_t *>(address), v, words_end, end);
  }
}
