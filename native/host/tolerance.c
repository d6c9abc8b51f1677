// The host's loops around the test in tolerance.h.
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off", "no-trapping-math")
#endif

#include "bytes.h"

#define INLINE static inline __attribute__((always_inline))

// The bytes that are compared at a time. The places of their differences are looked for only if there are any.
enum { STRETCH = 4096 };

// Counts the elements that are too far off, for a type that the caller gives as constants.
#define COUNT(type, element_kind, exponent) \
  { \
    t.size = sizeof(type); \
    t.kind = element_kind; \
    t.exponent_bits = exponent; \
    uint32_t count = 0; \
    for (size_t at = 0; at < size / sizeof(type); at++) { \
      type actual, expected; \
      memcpy(&actual, a + at * sizeof(type), sizeof(type)); \
      memcpy(&expected, b + at * sizeof(type), sizeof(type)); \
      count += 1 - tolerance_allows(t, actual, expected); \
    } \
    return count; \
  }

// Each type has a loop of its own, so that the compiler vectorises it.
INLINE uint32_t count_loops(const uint8_t *a, const uint8_t *b, size_t size, Tolerance t) {
  if (t.kind == ELEMENT_FLOAT) {
    if (t.size == 1 && t.exponent_bits == 4) COUNT(uint8_t, ELEMENT_FLOAT, 4)
    if (t.size == 1) COUNT(uint8_t, ELEMENT_FLOAT, 5)
    if (t.size == 2 && t.exponent_bits == 5) COUNT(uint16_t, ELEMENT_FLOAT, 5)
    if (t.size == 2) COUNT(uint16_t, ELEMENT_FLOAT, 8)
    if (t.size == 4) COUNT(uint32_t, ELEMENT_FLOAT, 8)
    COUNT(uint64_t, ELEMENT_FLOAT, 11)
  }
  if (t.kind == ELEMENT_BOOLEAN) COUNT(uint8_t, ELEMENT_BOOLEAN, 0)
  const uint32_t kind = t.kind == ELEMENT_SIGNED ? ELEMENT_SIGNED : ELEMENT_UNSIGNED;
  if (t.size == 1) COUNT(uint8_t, kind, 0)
  if (t.size == 2) COUNT(uint16_t, kind, 0)
  if (t.size == 4) COUNT(uint32_t, kind, 0)
  COUNT(uint64_t, kind, 0)
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static uint32_t count_avx2(const uint8_t *a, const uint8_t *b, size_t size, Tolerance t) {
  return count_loops(a, b, size, t);
}
#endif

static uint32_t count_beyond(const uint8_t *a, const uint8_t *b, size_t size, Tolerance t) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return count_avx2(a, b, size, t);
#endif
  return count_loops(a, b, size, t);
}

host_difference host_diff_within(const void *actual, const void *expected, size_t size, Tolerance t) {
  const uint8_t *a = actual, *b = expected;
  host_difference found = {0};
  for (size_t start = 0; start < size; start += STRETCH) {
    size_t part = size - start < STRETCH ? size - start : STRETCH;
    if (memcmp(a + start, b + start, part) == 0) continue;
    int64_t total = found.count + count_beyond(a + start, b + start, part, t);
    for (size_t at = start; at < start + part && found.count < total && found.count < HOST_MAX_PLACES; at += t.size)
      if (count_beyond(a + at, b + at, t.size, t)) found.first[found.count++] = (int64_t)(at / t.size);
    found.count = total;
  }
  return found;
}
