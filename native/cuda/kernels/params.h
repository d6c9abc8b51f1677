// The parameters of the kernels, for CUDA and for Go. Each kernel takes one of
// these structs by value. Addresses are integers, since Go must not follow them.
#ifndef RUNNER_PARAMS_H
#define RUNNER_PARAMS_H

#include <stdint.h>

enum {
  // The threads in a block, for all kernels but serial and parallel.
  BLOCK_THREADS = 256,
  DIFF_PLACES = 10,
  SERIAL_ROWS = 32,
  // A chunk has at most a row for each thread.
  PARALLEL_THREADS = 256,
  // How many vectors a thread holds: of 16 bytes, and of fewer.
  PARALLEL_HELD_WIDE = 8,
  PARALLEL_HELD_NARROW = 16,
};

enum { PATTERN_CONSTANT, PATTERN_RAMP, PATTERN_SEEDED };

typedef struct {
  uint64_t value;
  uint32_t kind;
} Pattern;

typedef struct {
  uint64_t address, size;
  Pattern pattern;
} FillParams;

// What one block of diff found. A block that finds nothing leaves it alone.
typedef struct {
  uint64_t count, first[DIFF_PLACES];
} Finding;

typedef struct {
  // b is 0 for a comparison with the pattern.
  uint64_t a, b, size;
  // Block i takes the bytes from i * share, a multiple of 16, and reports in findings[i].
  uint64_t share, findings;
  Pattern pattern;
  uint32_t element_size;
} DiffParams;

typedef struct {
  // moves holds count pairs of addresses: to, then from.
  uint64_t moves, count, row_bytes;
} MoveParams;

typedef struct {
  // The lead-in reads size bytes at address, then idles for that many cycles.
  uint64_t address, size, cycles;
} LeadInParams;

// The fields of device.Compaction.
typedef struct {
  uint64_t primary, secondary, table, indices, offsets;
  uint32_t batch, heads, planes, row_bytes, block_shift, max_blocks;
} Cache;

// A number to divide by, with (2^64 - 1) / value, which saves the GPU a slow division.
typedef struct {
  uint64_t inverse;
  uint32_t value;
} Divisor;

// How the parallel kernel cuts the work: a list into chunks of rows, and a row
// into slices of vectors.
typedef struct {
  Cache cache;
  // ticket is a counter, which a launch leaves at 0. flags has a word for each block.
  uint64_t ticket, flags;
  // staging has room for all kept rows, in the modes that use it.
  uint64_t staging;
  // epoch is the value of a raised flag, which no flag has before the launch.
  uint32_t epoch;
  uint32_t mode;
  uint32_t chunk_shift, slice_shift;
  Divisor slices, heads, batch;
  // With level set, each sequence has tickets for as many chunks as the longest needs.
  uint32_t level;
  // kept is the length of all lists, or 0 if they differ.
  uint32_t kept;
} ParallelParams;

enum {
  // Lists are increasing, and chunks wait for each other.
  MODE_ORDERED,
  // No list has a second chunk, so there is nothing to wait for.
  MODE_SINGLE,
  // Any list: one launch reads all rows, and a second writes them.
  MODE_TO_STAGING,
  MODE_FROM_STAGING,
};

#endif
