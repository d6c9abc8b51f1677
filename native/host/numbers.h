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
#else // A C file that includes this header must turn fusing off.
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

// The kernel's parameters: it writes count elements at address, starting with the element of index first.
typedef struct {
  uint64_t address, first, count;
  Numbers numbers;
} NumbersParams;

// The elements in a page of the seed's stream. Element i draws the words 2i and 2i + 1.
enum { NUMBERS_PAGE = PATTERN_PAGE_WORDS / 2 };

// Defines a function that gives the same bits as another type.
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

// One step of Horner's rule: a b + c, with the product rounded first.
NUMBERS_FUNCTION float numbers_step(float a, float b, float c) { return NUMBERS_MULF(a, b) + c; }

// -2 ln u, for u = m 2^e above 0 and up to 1. With s = (m - 1) / (m + 1), ln m is 2 (s + s^3/3 + s^5/5 + ...).
NUMBERS_FUNCTION float numbers_minus_two_ln(float u) {
  // Split u so that m lies between sqrt(1/2) and sqrt(2), where the series converges quickly.
  const uint32_t root_half = 0x3f3504f3;
  uint32_t above = numbers_float_bits(u) - root_half;
  float e = (float)((int32_t)above >> 23);
  float m = numbers_float((above & 0x7fffff) + root_half);

  float s = (m - 1) / (m + 1);
  float square = NUMBERS_MULF(s, s);
  float sum = numbers_step(-4.0f / 7, square, -4.0f / 5);
  sum = numbers_step(sum, square, -4.0f / 3);
  sum = numbers_step(sum, square, -4);
  return numbers_step(sum, s, NUMBERS_MULF(e, -1.38629436f)); // The constant is -2 ln 2.
}

// One step of Newton's method, from the guess y towards 1 / sqrt(x).
NUMBERS_FUNCTION float numbers_refine(float y, float x) {
  return NUMBERS_MULF(y, numbers_step(NUMBERS_MULF(NUMBERS_MULF(x, -0.5f), y), y, 1.5f));
}

// The square root of x. Halving the exponent gives a first guess at its inverse.
NUMBERS_FUNCTION float numbers_root(float x) {
  float y = numbers_float(0x5f375a00 - ((numbers_float_bits(x) & 0x7fffffff) >> 1));
  return NUMBERS_MULF(x, numbers_refine(numbers_refine(numbers_refine(y, x), x), x));
}

// The sine of x, from -pi/2 to pi/2, by Taylor's series.
NUMBERS_FUNCTION float numbers_sine(float x) {
  float square = NUMBERS_MULF(x, x);
  float sum = numbers_step(-1.0f / 39916800, square, 1.0f / 362880);
  sum = numbers_step(sum, square, -1.0f / 5040);
  sum = numbers_step(sum, square, 1.0f / 120);
  sum = numbers_step(sum, square, -1.0f / 6);
  return NUMBERS_MULF(x, numbers_step(sum, square, 1));
}

// A standard normal value from two random words, by Box and Muller's method in single precision.
// Its magnitude is at most 6.7.
NUMBERS_FUNCTION double numbers_normal(uint32_t a, uint32_t b) {
  float u = NUMBERS_MULF((float)(int32_t)(a >> 1) + 0.5f, 0x1p-31f);
  float angle = NUMBERS_MULF((float)(int32_t)b, 1.57079633f / 0x1p31f);
  double z = NUMBERS_MULF(numbers_root(numbers_minus_two_ln(u)), numbers_sine(angle));
  // Fill the double's low bits, so that a comparison catches code that passes the value through a float.
  return NUMBERS_MUL(z, 1 + NUMBERS_MUL((double)(int32_t)(a ^ b), 0x1p-56));
}

// The value of the element at a page's index, for the kinds that are not whole. key is the page's.
NUMBERS_FUNCTION double numbers_value(Numbers n, uint32_t kind, uint64_t page, uint64_t key, int32_t index) {
  uint32_t a = pattern_word(key, 2 * index);
  uint32_t b = pattern_word(key, 2 * index + 1);
  // A uniform value is a double from 1 up to 2, with 52 drawn bits as its fraction, less 1.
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
  // range + 1 wraps to 0 when the range is all 64 bits.
  return n.base + (n.range + 1 == 0 ? drawn : NUMBERS_MULHI(drawn, n.range + 1));
}

// The bits of the element nearest to x, ties to even.
// It rounds by adding a large number, which leaves the rounded value in the sum's low bits.
NUMBERS_FUNCTION uint64_t numbers_encode(double x, uint32_t size, uint32_t exponent_bits) {
  if (exponent_bits == 0) return numbers_double_bits(x + 0x1.8p52) - numbers_double_bits(0x1.8p52);
  if (size == 8) return numbers_double_bits(x);
  if (size == 4) return numbers_float_bits((float)x);

  // The rest are floats of 1 or 2 bytes, which keep all but `dropped` bits of a double's fraction.
  uint64_t bits = numbers_double_bits(x);
  uint64_t dropped = 52 - (8 * size - 1 - exponent_bits);
  // power is the power of two at or below |x|. Subnormals share the least normal number's.
  double least_normal = numbers_double((1025 - (1ull << (exponent_bits - 1))) << 52);
  double power = numbers_double(bits & 0x7ffull << 52);
  power = power < least_normal ? least_normal : power;
  uint64_t large = numbers_double_bits(power) + (dropped << 52);
  uint64_t significand = numbers_double_bits(numbers_double(bits << 1 >> 1) + numbers_double(large)) - large;
  uint64_t exponent = (numbers_double_bits(power) - numbers_double_bits(least_normal)) >> dropped;
  // The significand's leading 1, and any carry from rounding, add to the exponent.
  return bits >> 63 << (8 * size - 1) | (exponent + significand);
}

#endif
