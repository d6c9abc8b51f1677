// The test behind atol, rtol and ulp, for C and CUDA. It selects and does not branch, so that compilers vectorise it.
// A file that includes it must not let the compiler fuse a product with a sum, which would move the tolerance's edge.
#ifndef RUNNER_TOLERANCE_H
#define RUNNER_TOLERANCE_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define TOLERANCE_FUNCTION static __device__ __forceinline__
#define TOLERANCE_PRODUCT(a, b) __dmul_rn(a, b)
#else
#define TOLERANCE_FUNCTION static inline __attribute__((always_inline))
#define TOLERANCE_PRODUCT(a, b) ((a) * (b))
#endif

// These mirror package device.
enum { ELEMENT_UNSIGNED, ELEMENT_SIGNED, ELEMENT_BOOLEAN, ELEMENT_FLOAT };

typedef struct {
  double atol, rtol;
  uint64_t ulp;
  uint32_t kind, size, exponent_bits;
} Tolerance;

TOLERANCE_FUNCTION int tolerance_covers(Tolerance t, double distance, double expected) {
  return distance <= t.atol + TOLERANCE_PRODUCT(t.rtol, fabs(expected));
}

// A distance that is infinite or NaN is covered by no tolerance.
TOLERANCE_FUNCTION int tolerance_allows_values(Tolerance t, double actual, double expected) {
  double distance = fabs(actual - expected);
  int both_nan = (actual != actual) & (expected != expected);
  return ((distance < INFINITY) & tolerance_covers(t, distance, expected)) | (actual == expected) | both_nan;
}

// The lowest magnitude of a float of up to 32 bits that is not a finite number.
TOLERANCE_FUNCTION uint32_t tolerance_first_special(Tolerance t) {
  uint32_t sign = 1u << (8 * t.size - 1);
  return t.exponent_bits == 4 ? sign - 1 : sign - (sign >> t.exponent_bits);
}

TOLERANCE_FUNCTION float tolerance_as_float(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// The exact value of a float of up to 32 bits.
TOLERANCE_FUNCTION float tolerance_decode(Tolerance t, uint32_t bits) {
  uint32_t at_top = bits << (32 - 8 * t.size);
  if (t.exponent_bits == 8) return tolerance_as_float(at_top);

  // Line the fraction up with a float's, and raise the exponent by the difference of the two biases.
  const uint32_t infinity = 0x7f800000, exponent_one = 1u << 23;
  uint32_t magnitude = bits & ((1u << (8 * t.size - 1)) - 1);
  uint32_t aligned = (at_top & 0x7fffffff) >> (8 - t.exponent_bits);
  uint32_t rebias = (128 - (1u << (t.exponent_bits - 1))) * exponent_one;
  // A subnormal number is read with the least exponent, and then loses the leading 1 that this gives it.
  uint32_t leading_one = aligned < exponent_one ? rebias + exponent_one : 0;
  uint32_t raised = aligned + (aligned < exponent_one ? leading_one : rebias);
  raised = magnitude >= tolerance_first_special(t) ? aligned | infinity : raised;
  float value = tolerance_as_float(raised) - tolerance_as_float(leading_one);
  return copysignf(value, tolerance_as_float(at_top));
}

// For floats of up to 32 bits. Among finite floats of one sign, neighbours have neighbouring magnitudes.
TOLERANCE_FUNCTION int tolerance_allows_floats(Tolerance t, uint32_t actual, uint32_t expected) {
  uint32_t sign = 1u << (8 * t.size - 1);
  uint32_t a = actual & (sign - 1), e = expected & (sign - 1);
  uint32_t larger = a > e ? a : e, smaller = a > e ? e : a;
  uint32_t steps = (actual ^ expected) & sign ? larger + smaller : larger - smaller;
  uint32_t most_steps = t.ulp < UINT32_MAX ? (uint32_t)t.ulp : UINT32_MAX;
  int by_steps = (larger < tolerance_first_special(t)) & (steps <= most_steps);
  return by_steps | tolerance_allows_values(t, tolerance_decode(t, actual), tolerance_decode(t, expected));
}

TOLERANCE_FUNCTION int tolerance_allows_doubles(Tolerance t, uint64_t actual, uint64_t expected) {
  const uint64_t sign = 1ull << 63, infinity = 0x7ffull << 52;
  uint64_t a = actual & (sign - 1), e = expected & (sign - 1);
  uint64_t larger = a > e ? a : e, smaller = a > e ? e : a;
  uint64_t steps = (actual ^ expected) & sign ? larger + smaller : larger - smaller;
  double actual_value, expected_value;
  memcpy(&actual_value, &actual, sizeof actual);
  memcpy(&expected_value, &expected, sizeof expected);
  return ((larger < infinity) & (steps <= t.ulp)) | tolerance_allows_values(t, actual_value, expected_value);
}

// It subtracts before it converts, since a double cannot tell large neighbours apart.
TOLERANCE_FUNCTION int tolerance_allows_integers(Tolerance t, uint64_t actual, uint64_t expected) {
  if (t.kind == ELEMENT_BOOLEAN) {
    actual = actual != 0;
    expected = expected != 0;
  }
  // Flipping the sign bit adds `zero` to every value, which puts them in the order of their bits.
  uint64_t zero = t.kind == ELEMENT_SIGNED ? 1ull << (8 * t.size - 1) : 0;
  uint64_t a = actual ^ zero, e = expected ^ zero;
  uint64_t steps = a > e ? a - e : e - a;
  uint64_t magnitude = e > zero ? e - zero : zero - e;
  // Narrow integers convert much faster.
  double distance = t.size <= 2 ? (double)(int32_t)steps : (double)steps;
  double scale = t.size <= 2 ? (double)(int32_t)magnitude : (double)magnitude;
  return (steps <= t.ulp) | tolerance_covers(t, distance, scale);
}

// Whether an element is close enough to the expected element. Each has its bits at the low end, and zeros above.
TOLERANCE_FUNCTION int tolerance_allows(Tolerance t, uint64_t actual, uint64_t expected) {
  if (t.kind != ELEMENT_FLOAT) return tolerance_allows_integers(t, actual, expected);
  if (t.size == 8) return tolerance_allows_doubles(t, actual, expected);
  return tolerance_allows_floats(t, (uint32_t)actual, (uint32_t)expected);
}

#endif
