// The parameters of the kernels, for CUDA and for Go. Each kernel takes one of
// these structs by value. Addresses are integers, since Go must not follow them.
#ifndef RUNNER_PARAMS_H
#define RUNNER_PARAMS_H

#include <stdint.h>

enum {
  // The threads in a block, for the kernels that have no number of their own.
  BLOCK_THREADS = 256,
  DIFF_PLACES = 10,
  SERIAL_ROWS = 32,
  // A chunk has at most a row for each thread.
  PARALLEL_THREADS = 256,
  // How many vectors a thread holds: WIDE for vectors of 16 bytes, and NARROW for smaller vectors.
  PARALLEL_HELD_WIDE = 8,
  PARALLEL_HELD_NARROW = 16,
  // The vectors of a row that pipelined takes at a time, if the row's size is not compiled in.
  PIPELINED_WIDTH = 16,
  PACK_THREADS = 128,
  // How many vectors a thread of pack holds.
  PACK_HELD = 2,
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

typedef struct {
  // The bytes at address get the pattern from its byte at offset on.
  uint64_t address, size, offset;
  Pattern pattern;
} Patch;

typedef struct {
  uint64_t patches, count;
} PatchParams;

// The differences that one block of diff found. A block that finds none leaves its Finding alone.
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
  // With level set, each sequence has as many tickets as the longest needs. Otherwise its length decides.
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

// Where a block's tokens lie in a layer of the packed buffer.
typedef struct {
  // first_row is the row of the block's first token in its first head. Each further head lies length rows on.
  uint64_t first_row;
  // length counts the sequence's tokens, and tokens the block's.
  uint32_t length, tokens;
} PackedBlock;

// An item is a part of one fragment, and a team of 1 << team_shift threads moves it.
typedef struct {
  // The pools' addresses are those of the first head that moves.
  uint64_t primary, secondary, packed;
  // blocks has a table's entry for each block of each layer, and places a PackedBlock for each of one layer.
  uint64_t blocks, places;
  uint64_t row_bytes, head_bytes, block_bytes, layer_bytes;
  Divisor parts, heads, layer_blocks;
  uint32_t items, team_shift;
} PackParams;

#endif
