// The generator behind {seed: N}, for C and CUDA. Scenarios and saved files
// depend on its bytes, so it must never change.
//
// The stream is a run of 4 KiB pages, each of 1024 little-endian 32-bit words:
// word i of page p is pattern_word(pattern_page_key(seed, p), i).
#ifndef RUNNER_PATTERN_H
#define RUNNER_PATTERN_H

#include <stdint.h>

#ifdef __CUDACC__
#define PATTERN_FUNCTION static __host__ __device__ __forceinline__
#else
#define PATTERN_FUNCTION static inline __attribute__((always_inline))
#endif

#define PATTERN_PAGE_BYTES 4096
#define PATTERN_PAGE_WORDS 1024

// Output n, from 0, of splitmix64 started at state.
PATTERN_FUNCTION uint64_t pattern_splitmix(uint64_t state, uint64_t n) {
  uint64_t z = state + (n + 1) * 0x9e3779b97f4a7c15ull;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
  return z ^ (z >> 31);
}

// The seed is mixed first, so that no simple relation between two seeds makes
// one stream a shift of the other.
PATTERN_FUNCTION uint64_t pattern_page_key(uint64_t seed, uint64_t page) {
  return pattern_splitmix(pattern_splitmix(seed, 0), page);
}

// The key's high half enters between the two rounds. Each page thus has a hash
// of its own, not another stretch or order of one shared sequence.
PATTERN_FUNCTION uint32_t pattern_word(uint64_t key, uint32_t index) {
  uint32_t x = (uint32_t)key + index * 0x9e3779b9u;
  x = (x ^ (x >> 16)) * 0x21f0aaadu + (uint32_t)(key >> 32);
  x = (x ^ (x >> 15)) * 0x735a2d97u;
  return x ^ (x >> 15);
}

// One byte of the stream, for the ends of a range that is not whole words.
PATTERN_FUNCTION uint8_t pattern_byte(uint64_t seed, uint64_t offset) {
  uint64_t key = pattern_page_key(seed, offset / PATTERN_PAGE_BYTES);
  uint32_t word = pattern_word(key, (uint32_t)(offset % PATTERN_PAGE_BYTES) / 4);
  return (uint8_t)(word >> (offset % 4 * 8));
}

#endif
