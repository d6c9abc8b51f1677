// Generates and reads bytes at any alignment, 16 at a time.
#pragma once
#include "../../host/pattern.h"
#include "params.h"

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
