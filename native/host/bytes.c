// Fills and compares host memory at about the speed of memcpy.
#include "bytes.h"

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "pattern.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are stored as they are");

#define INLINE static inline __attribute__((always_inline))

enum { PAGE = PATTERN_PAGE_BYTES };

// From this size on, a fill cannot stay in the CPU's cache, and is faster with stores that bypass it.
enum { STREAM_FROM = 32 << 20 };

INLINE size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

// The compiler vectorises this loop for each target that it is inlined into.
INLINE void seeded_page_loop(uint8_t *to, uint64_t key) {
  for (uint32_t i = 0; i < PATTERN_PAGE_WORDS; i++) {
    uint32_t word = pattern_word(key, i);
    memcpy(to + 4 * (size_t)i, &word, 4);
  }
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void seeded_page_avx2(uint8_t *to, uint64_t key) {
  seeded_page_loop(to, key);
}

// Writes whole pages of the stream, from its start, to an address that 32 divides.
// The loops are aligned, since a Xeon fills about a tenth slower if the store loop crosses a 64-byte boundary.
__attribute__((target("avx2"), optimize("align-loops=64")))
static void stream_pages_avx2(__m256i *to, size_t pages, uint64_t seed) {
  __m256i page[PAGE / sizeof(__m256i)];
  for (size_t p = 0; p < pages; p++) {
    seeded_page_loop((uint8_t *)page, pattern_page_key(seed, p));
    for (size_t i = 0; i < PAGE / sizeof(__m256i); i++) _mm256_stream_si256(to++, page[i]);
  }
  _mm_sfence();
}
#endif

static void seeded_page(uint8_t *to, uint64_t key) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    seeded_page_avx2(to, key);
    return;
  }
#endif
  seeded_page_loop(to, key);
}

static void generate_seeded(uint8_t *to, size_t size, uint64_t seed, uint64_t offset) {
#ifdef __x86_64__
  if (size >= STREAM_FROM && offset == 0 && (uintptr_t)to % 32 == 0 && __builtin_cpu_supports("avx2")) {
    stream_pages_avx2((__m256i *)to, size / PAGE, seed);
    size_t streamed = size - size % PAGE;
    to += streamed;
    offset += streamed;
    size -= streamed;
  }
#endif
  while (size > 0) {
    uint64_t key = pattern_page_key(seed, offset / PAGE);
    size_t skip = offset % PAGE;
    size_t part = smaller(size, PAGE - skip);
    if (part == PAGE) {
      seeded_page(to, key);
    } else {
      // Only whole pages can be generated, so the two ends go through a copy.
      uint8_t page[PAGE];
      seeded_page(page, key);
      memcpy(to, page + skip, part);
    }
    to += part;
    offset += part;
    size -= part;
  }
}

void host_generate(void *to, size_t size, host_pattern p, uint64_t offset) {
  uint8_t *bytes = to;
  switch (p.kind) {
  case HOST_CONSTANT:
    memset(to, (uint8_t)p.value, size);
    break;
  case HOST_RAMP: {
    uint8_t next = (uint8_t)(p.value + offset);
    for (size_t i = 0; i < size; i++) bytes[i] = next++;
    break;
  }
  case HOST_SEEDED:
    generate_seeded(to, size, p.value, offset);
    break;
  }
}

INLINE uint32_t count_unequal(const uint8_t *a, const uint8_t *b, size_t size, size_t element_size) {
  uint32_t count = 0;
  for (size_t i = 0; i < size; i += element_size) count += memcmp(a + i, b + i, element_size) != 0;
  return count;
}

// Adds to found the differences in at most a page. offset is the page's place in the whole comparison.
static void add_differences(host_difference *found, const uint8_t *a, const uint8_t *b, size_t size,
                            size_t element_size, size_t offset) {
  if (memcmp(a, b, size) == 0) return;

  // Record places until the list is full.
  size_t done = 0;
  for (; done < size && found->count < HOST_MAX_PLACES; done += element_size) {
    if (memcmp(a + done, b + done, element_size) == 0) continue;
    found->first[found->count] = (int64_t)((offset + done) / element_size);
    found->count++;
  }

  // Only count the rest. A constant element size turns each memcmp into one comparison.
  size_t rest = size - done;
  switch (element_size) {
  case 1: found->count += count_unequal(a + done, b + done, rest, 1); break;
  case 2: found->count += count_unequal(a + done, b + done, rest, 2); break;
  case 4: found->count += count_unequal(a + done, b + done, rest, 4); break;
  case 8: found->count += count_unequal(a + done, b + done, rest, 8); break;
  }
}

// Reading a block's pages side by side, and a little ahead, keeps more loads in flight than memcmp does.
enum { BLOCK = 4 * PAGE, AHEAD = 512 };

typedef uint64_t half_line __attribute__((vector_size(32), aligned(1), may_alias));

INLINE int equal_block_loop(const uint8_t *a, const uint8_t *b) {
  half_line differing = {0};
  for (size_t line = 0; line < PAGE; line += 2 * sizeof differing) {
    // Near a page's end, prefetch the same page of the next block. A prefetch never faults.
    size_t ahead = line + AHEAD < PAGE ? AHEAD : AHEAD + BLOCK - PAGE;
    for (size_t at = line; at < BLOCK; at += PAGE) {
      __builtin_prefetch((const void *)((uintptr_t)a + at + ahead), 0, 2);
      __builtin_prefetch((const void *)((uintptr_t)b + at + ahead), 0, 2);
      const half_line *x = (const half_line *)(a + at);
      const half_line *y = (const half_line *)(b + at);
      differing |= (x[0] ^ y[0]) | (x[1] ^ y[1]);
    }
  }
  return (differing[0] | differing[1] | differing[2] | differing[3]) == 0;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static int equal_block_avx2(const uint8_t *a, const uint8_t *b) {
  return equal_block_loop(a, b);
}
#endif

static int equal_block(const uint8_t *a, const uint8_t *b) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return equal_block_avx2(a, b);
#endif
  return equal_block_loop(a, b);
}

host_difference host_diff(const void *first, const void *second, size_t size, size_t element_size) {
  const uint8_t *a = first, *b = second;
  host_difference found = {0};
  for (size_t block = 0; block < size; block += BLOCK) {
    size_t end = smaller(block + BLOCK, size);
    if (end - block == BLOCK && equal_block(a + block, b + block)) continue;
    for (size_t at = block; at < end; at += PAGE)
      add_differences(&found, a + at, b + at, smaller(PAGE, end - at), element_size, at);
  }
  return found;
}

host_difference host_diff_pattern(const void *a, host_pattern p, size_t size, size_t element_size) {
  host_difference found = {0};
  _Alignas(64) uint8_t expected[PAGE];
  for (size_t at = 0; at < size; at += PAGE) {
    size_t part = smaller(PAGE, size - at);
    // Only the seeded pattern differs from page to page.
    if (at == 0 || p.kind == HOST_SEEDED) host_generate(expected, part, p, at);
    add_differences(&found, (const uint8_t *)a + at, expected, part, element_size, at);
  }
  return found;
}
