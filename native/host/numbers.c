#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off", "no-trapping-math")
#endif

#include "numbers.h"

#define INLINE static inline __attribute__((always_inline))

// Each loop has constants for its kind or its size, so that the compiler vectorises it.
#define EACH for (int32_t i = 0; i < count; i++)
#define STORE(type, bits) \
  EACH { \
    type element = (type)(bits); \
    memcpy(to + sizeof element * i, &element, sizeof element); \
  } \
  break
#define STORE_BY_SIZE(bits) \
  switch (n.size) { \
  case 1: STORE(uint8_t, bits); \
  case 2: STORE(uint16_t, bits); \
  case 4: STORE(uint32_t, bits); \
  case 8: STORE(uint64_t, bits); \
  }

// Writes count elements of a page, from the one at index first.
INLINE void page_loops(uint8_t *restrict to, Numbers n, uint64_t page, int32_t first, int32_t count) {
  uint64_t key = pattern_page_key(n.seed, page);
  double x[NUMBERS_PAGE];
  switch (n.kind) {
  case NUMBERS_WHOLE_SERIES: STORE_BY_SIZE(numbers_whole(n, NUMBERS_WHOLE_SERIES, page, key, first + i)) return;
  case NUMBERS_WHOLE_UNIFORM: STORE_BY_SIZE(numbers_whole(n, NUMBERS_WHOLE_UNIFORM, page, key, first + i)) return;
  case NUMBERS_SERIES: EACH x[i] = numbers_value(n, NUMBERS_SERIES, page, key, first + i); break;
  case NUMBERS_UNIFORM: EACH x[i] = numbers_value(n, NUMBERS_UNIFORM, page, key, first + i); break;
  default: EACH x[i] = numbers_value(n, NUMBERS_NORMAL, page, key, first + i);
  }
  if (n.exponent_bits == 0) {
    STORE_BY_SIZE(numbers_encode(x[i], sizeof element, 0))
  } else {
    STORE_BY_SIZE(numbers_encode(x[i], sizeof element, n.exponent_bits))
  }
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void page_avx2(uint8_t *to, Numbers n, uint64_t page, int32_t first, int32_t count) {
  page_loops(to, n, page, first, count);
}
#endif

static void page_of(uint8_t *to, Numbers n, uint64_t page, int32_t first, int32_t count) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    page_avx2(to, n, page, first, count);
    return;
  }
#endif
  page_loops(to, n, page, first, count);
}

void host_generate_numbers(void *to, Numbers n, uint64_t first, uint64_t count) {
  for (uint64_t done = 0, part; done < count; done += part) {
    uint64_t at = first + done, left = NUMBERS_PAGE - at % NUMBERS_PAGE;
    part = count - done < left ? count - done : left;
    page_of((uint8_t *)to + done * n.size, n, at / NUMBERS_PAGE, (int32_t)(at % NUMBERS_PAGE), (int32_t)part);
  }
}
