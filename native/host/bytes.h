#ifndef RUNNER_HOST_BYTES_H
#define RUNNER_HOST_BYTES_H

#include <stddef.h>
#include <stdint.h>

#include "tolerance.h"

// These mirror package device.
enum { HOST_CONSTANT, HOST_RAMP, HOST_SEEDED };
enum { HOST_MAX_PLACES = 10 };

typedef struct {
  uint32_t kind;
  uint64_t value;
} host_pattern;

typedef struct {
  int64_t count;
  int64_t first[HOST_MAX_PLACES];
} host_difference;

// Writes size bytes of the pattern, starting with its byte at offset.
void host_generate(void *to, size_t size, host_pattern p, uint64_t offset);

// Compares size bytes of a and b, as elements of element_size bytes.
host_difference host_diff(const void *a, const void *b, size_t size, size_t element_size);

// Compares size bytes of elements within a tolerance.
host_difference host_diff_within(const void *actual, const void *expected, size_t size, Tolerance t);

// Compares size bytes of a with the start of the pattern.
host_difference host_diff_pattern(const void *a, host_pattern p, size_t size, size_t element_size);

#endif
