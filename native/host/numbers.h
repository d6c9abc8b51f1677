// The generator behind the fills by value, for C and CUDA. Scenarios and saved
// files depend on its bits, so it must never change.
//
// It uses only operations that IEEE 754 defines exactly, and no library. A
// compiler must not fuse a product with a sum: every product is a NUMBERS_MUL.
#ifndef RUNNER_NUMBERS_H
#define RUNNER_NUMBERS_H

#include <string.h>

#include "pattern.h"

#ifdef __CUDACC__
#define NUMBERS_FUNCTION static __device__ __forceinline__
#define NUMBERS_MUL __dmul_rn
#define NUMBERS_MULF __fmul_rn
#define NUMBERS_MULHI __umul64hi
#else // The file that includes this one turns fusing off.
#define NUMBERS_FUNCTION PATTERN_FUNCTION
#define NUMBERS_MUL(a, b) ((a) * (b))
#define NUMBERS_MULF(a, b) ((a) * (b))
#define NUMBERS_MULHI(a, b) (uint64_t)((unsigned __int128)(a) * (b) >> 64)
#endif

// These mirror device.Numbers.
enum { NUMBERS_WHOLE_SERIES, NUMBERS_WHOLE_UNIFORM, NUMBERS_SERIES, NUMBERS_UNIFORM, NUMBERS_NORMAL };

typedef struct {
  uint32_t kind, size, exponent_bits;
  uint64_t seed, base, range;
  double offset, scale, low, high;
} Numbers;

// What the kernel takes: it writes count elements, from the one of index first on.
typedef struct {
  uint64_t address, first, count;
  Numbers numbers;
} NumbersParams;

// Element i draws the words 2i and 2i + 1 of the seed's stream, so a page of that serves this many.
enum { NUMBERS_PAGE = PATTERN_PAGE_WORDS / 2 };

#define NUMBERS_CAST(name, To, From) \
  NUMBERS_FUNCTION To name(From from) { \
    To to; \
    memcpy(&to, &from, sizeof to); \
    return to; \
  }
NUMBERS_CAST(numbers_double, double, uint64_t)
NUMBERS_CAST(numbers_double_bits, uint64_t, double)
NUMBERS_CAST(numbers_float, float, uint32_t)
NUMBERS_CAST(numbers_float_bits, uint32_t, float)

NUMBERS_FUNCTION float numbers_step(float a, float b, float c) { return NUMBERS_MULF(a, b) + c; }

// -2 ln u, for u = m 2^e above 0 and up to 1. With s = (m - 1) / (m + 1), ln m is 2 (s + s^3/3 + s^5/5 + ...).
NUMBERS_FUNCTION float numbers_minus_two_ln(float u) {
  const uint32_t root_half = 0x3f3504f3;
  uint32_t above = numbers_float_bits(u) - root_half;
  float e = (float)((int32_t)above >> 23), m = numbers_float((above & 0x7fffff) + root_half);
  float s = (m - 1) / (m + 1), q = NUMBERS_MULF(s, s);
  float sum = numbers_step(numbers_step(numbers_step(-4.0f / 7, q, -4.0f / 5), q, -4.0f / 3), q, -4);
  return numbers_step(sum, s, NUMBERS_MULF(e, -1.38629436f));
}

// One step of Newton's towards 1 / sqrt(x).
NUMBERS_FUNCTION float numbers_refine(float y, float x) {
  return NUMBERS_MULF(y, numbers_step(NUMBERS_MULF(NUMBERS_MULF(x, -0.5f), y), y, 1.5f));
}

// Halving the exponent gives a first guess.
NUMBERS_FUNCTION float numbers_root(float x) {
  float y = numbers_float(0x5f375a00 - ((numbers_float_bits(x) & 0x7fffffff) >> 1));
  return NUMBERS_MULF(x, numbers_refine(numbers_refine(numbers_refine(y, x), x), x));
}

// Taylor's series, from -pi/2 to pi/2.
NUMBERS_FUNCTION float numbers_sine(float x) {
  float q = NUMBERS_MULF(x, x), sum = numbers_step(-1.0f / 39916800, q, 1.0f / 362880);
  sum = numbers_step(numbers_step(numbers_step(sum, q, -1.0f / 5040), q, 1.0f / 120), q, -1.0f / 6);
  return NUMBERS_MULF(x, numbers_step(sum, q, 1));
}

// Box and Muller's method, in single precision. It stays within 6.7.
NUMBERS_FUNCTION double numbers_normal(uint32_t a, uint32_t b) {
  float u = NUMBERS_MULF((float)(int32_t)(a >> 1) + 0.5f, 0x1p-31f);
  float angle = NUMBERS_MULF((float)(int32_t)b, 1.57079633f / 0x1p31f);
  double z = NUMBERS_MULF(numbers_root(numbers_minus_two_ln(u)), numbers_sine(angle));
  // This fills a double's low bits, so that code which passes it through a float shows.
  return NUMBERS_MUL(z, 1 + NUMBERS_MUL((double)(int32_t)(a ^ b), 0x1p-56));
}

// The value of the element at a page's index, for the kinds that are not whole. key is the page's.
NUMBERS_FUNCTION double numbers_value(Numbers n, uint32_t kind, uint64_t page, uint64_t key, int32_t index) {
  uint32_t a = pattern_word(key, 2 * index), b = pattern_word(key, 2 * index + 1);
  double x = kind == NUMBERS_SERIES    ? (double)(int64_t)(page * NUMBERS_PAGE) + (double)index
             : kind == NUMBERS_UNIFORM ? numbers_double(0x3ffull << 52 | (uint64_t)a << 20 | b >> 12) - 1
                                       : numbers_normal(a, b);
  x = n.offset + NUMBERS_MUL(x, n.scale);
  x = x < n.low ? n.low : x;
  return x > n.high ? n.high : x;
}

// The bits of the element at a page's index, for the whole kinds.
NUMBERS_FUNCTION uint64_t numbers_whole(Numbers n, uint32_t kind, uint64_t page, uint64_t key, int32_t index) {
  if (kind == NUMBERS_WHOLE_SERIES) return n.base + (page * NUMBERS_PAGE + index) * n.range;
  uint64_t drawn = (uint64_t)pattern_word(key, 2 * index) << 32 | pattern_word(key, 2 * index + 1);
  return n.base + (n.range + 1 == 0 ? drawn : NUMBERS_MULHI(drawn, n.range + 1));
}

// The bits of the element nearest to x, ties to even. Adding a large number leaves the rounded one in the sum's low bits.
NUMBERS_FUNCTION uint64_t numbers_encode(double x, uint32_t size, uint32_t exponent_bits) {
  if (exponent_bits == 0) return numbers_double_bits(x + 0x1.8p52) - numbers_double_bits(0x1.8p52);
  if (size == 8) return numbers_double_bits(x);
  if (size == 4) return numbers_float_bits((float)x);
  uint64_t bits = numbers_double_bits(x), dropped = 52 - (8 * size - 1 - exponent_bits);
  double least_normal = numbers_double((1025 - (1ull << (exponent_bits - 1))) << 52);
  double power = numbers_double(bits & 0x7ffull << 52);
  power = power < least_normal ? least_normal : power;
  uint64_t large = numbers_double_bits(power) + (dropped << 52);
  uint64_t significand = numbers_double_bits(numbers_double(bits << 1 >> 1) + numbers_double(large)) - large;
  uint64_t exponent = (numbers_double_bits(power) - numbers_double_bits(least_normal)) >> dropped;
  return bits >> 63 << (8 * size - 1) | (exponent + significand);
}

#endif
