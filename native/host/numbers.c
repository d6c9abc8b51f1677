// The host's loops around the generator in numbers.h. Fusing a product with a sum would change its bits.
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off", "no-trapping-math")
#endif

#include "numbers.h"

#define INLINE static inline __attribute__((always_inline))

// Stores count elements of a type at to. bits is an expression of i, the element's index, and of element.
#define STORE(type, bits) \
  for (int32_t i = 0; i < count; i++) { \
    type element = (type)(bits); \
    memcpy(to + sizeof element * i, &element, sizeof element); \
  }

// STORE for the type that has n.size bytes.
#define STORE_BY_SIZE(bits) \
  switch (n.size) { \
  case 1: STORE(uint8_t, bits) break; \
  case 2: STORE(uint16_t, bits) break; \
  case 4: STORE(uint32_t, bits) break; \
  case 8: STORE(uint64_t, bits) break; \
  }

// Writes count elements of a page, starting at index first.
// Each loop has constants for its kind or its size, so that the compiler vectorises it.
INLINE void page_loops(uint8_t *restrict to, Numbers n, uint64_t page, int32_t first, int32_t count) {
  uint64_t key = pattern_page_key(n.seed, page);

  // The whole kinds give an element's bits. The other kinds give values, which are encoded below.
  double values[NUMBERS_PAGE];
  switch (n.kind) {
  case NUMBERS_WHOLE_SERIES:
    STORE_BY_SIZE(numbers_whole(n, NUMBERS_WHOLE_SERIES, page, key, first + i))
    return;
  case NUMBERS_WHOLE_UNIFORM:
    STORE_BY_SIZE(numbers_whole(n, NUMBERS_WHOLE_UNIFORM, page, key, first + i))
    return;
  case NUMBERS_SERIES:
    for (int32_t i = 0; i < count; i++) values[i] = numbers_value(n, NUMBERS_SERIES, page, key, first + i);
    break;
  case NUMBERS_UNIFORM:
    for (int32_t i = 0; i < count; i++) values[i] = numbers_value(n, NUMBERS_UNIFORM, page, key, first + i);
    break;
  default:
    for (int32_t i = 0; i < count; i++) values[i] = numbers_value(n, NUMBERS_NORMAL, page, key, first + i);
  }

  if (n.exponent_bits == 0) {
    STORE_BY_SIZE(numbers_encode(values[i], sizeof element, 0))
  } else {
    STORE_BY_SIZE(numbers_encode(values[i], sizeof element, n.exponent_bits))
  }
}

#ifdef __x86_64__
__attribute__((target("avx2")))
static void write_page_avx2(uint8_t *to, Numbers n, uint64_t page, int32_t first, int32_t count) {
  page_loops(to, n, page, first, count);
}
#endif

static void write_page(uint8_t *to, Numbers n, uint64_t page, int32_t first, int32_t count) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    write_page_avx2(to, n, page, first, count);
    return;
  }
#endif
  page_loops(to, n, page, first, count);
}

void host_generate_numbers(void *to, Numbers n, uint64_t first, uint64_t count) {
  uint64_t done = 0;
  while (done < count) {
    uint64_t page = (first + done) / NUMBERS_PAGE;
    uint64_t index = (first + done) % NUMBERS_PAGE;
    uint64_t part = NUMBERS_PAGE - index;
    if (part > count - done) part = count - done;
    write_page((uint8_t *)to + done * n.size, n, page, (int32_t)index, (int32_t)part);
    done += part;
  }
}
