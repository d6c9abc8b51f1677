// The parameters of the kernels, for CUDA and for Go. Each kernel takes one of
// these structs by value. Addresses are integers, since Go must not follow them.
#ifndef RUNNER_PARAMS_H
#define RUNNER_PARAMS_H

#include <stdint.h>

#include "../../host/tolerance.h"

enum {
  // The threads in a block, for the kernels that have no number of their own.
  BLOCK_THREADS = 256,
  DIFF_PLACES = 10,
  // The threads that take a row in rows.cu.
  ROW_THREADS = 8,
  SERIAL_ROWS = 32,
  // A chunk has at most a row for each thread.
  PARALLEL_THREADS = 256,
  // How many vectors a thread holds: WIDE for vectors of 16 bytes, and NARROW for smaller vectors.
  // SLIM is for rows of at most that many vectors of 16 bytes.
  PARALLEL_HELD_WIDE = 8,
  PARALLEL_HELD_SLIM = 6,
  PARALLEL_HELD_NARROW = 32,
  // A chunk has at most 2^13 vectors and a slice 2^6, so this many bits of a reciprocal divide exactly.
  SLICE_SCALE_SHIFT = 19,
  // The vectors of a row that pipelined takes at a time, if the row's size is not compiled in.
  PIPELINED_WIDTH = 16,
  TRANSFER_THREADS = 128,
  // A transfer to or from pinned memory takes this many blocks, and so multiprocessors, of more threads.
  PINNED_BLOCKS = 12,
  PINNED_THREADS = 1024,
  // The stages of more threads would not fit a block's shared memory.
  STAGED_PINNED_THREADS = 384,
  // A group has at most 2^10 vectors and an item 2^8, so this many bits of a reciprocal divide exactly.
  ITEM_SCALE_SHIFT = 20,
  // How many 16-byte vectors a warp of transfer holds at a time: in registers, or if they are unaligned in its stage.
  ALIGNED_VECTORS = 128,
  STAGED_VECTORS = 160,
  // How many rows of the streams a thread of find_origins takes.
  ORIGINS_PER_THREAD = 8,
  // A place has its pool's number above this bit, as device.Place has.
  POOL_SHIFT = 44,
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
  // Only the kernels of tolerance.cu apply it.
  Tolerance tolerance;
} DiffParams;

typedef struct {
  // moves holds count pairs of addresses: to, then from. The other fields are those of device.RowRun.
  uint64_t moves, count;
  uint64_t row_bytes, rows, to_stride, from_stride;
} MoveParams;

// The fields of device.GatherList.
typedef struct {
  uint64_t offset, first_block, first_index, first_token, end;
} GatherList;

// The fields of device.RowGather. to and from list the addresses of the pools, and the lists have `rows` rows in all.
typedef struct {
  uint64_t to, from, blocks, indices, lists, list_count, rows;
  uint64_t row_bytes, tokens_per_block, token_stride;
} GatherParams;

typedef struct {
  // The lead-in reads size bytes at address, then idles for that many cycles.
  uint64_t address, size, cycles;
} LeadInParams;

// A number to divide by, with (2^64 - 1) / value, which saves the GPU a slow division.
typedef struct {
  uint64_t inverse;
  uint32_t value;
} Divisor;

// The fields of device.Addressing. pools lists the pools' addresses if a stride leads from one to
// the next. Otherwise it is 0, which saves a load, and the cache has at most the two pools that stand here.
typedef struct {
  uint64_t first_pool, second_pool, pools;
  uint64_t layer_stride, block_stride, plane_stride, head_stride, token_stride;
  Divisor tokens_per_block;
} Addressing;

// The fields of device.Compaction.
typedef struct {
  Addressing addressing;
  uint64_t table, indices, offsets;
  // The distance in the table from an entry to that of the next layer, sequence and plane.
  uint32_t layer_entries, seq_entries, plane_entries;
  uint32_t batch, heads, planes, row_bytes;
  Divisor seqs_per_layer;
} Cache;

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
  // A chunk has chunk_rows rows of one slice, and a slice has slice_vectors vectors of a row.
  // slice_scale is 2^SLICE_SCALE_SHIFT / slice_vectors, rounded up, and last_slice_scale that of a row's last slice.
  uint32_t slice_vectors, slice_scale, last_slice_scale;
  Divisor chunk_rows, slices, heads, batch;
  // If this is set, each sequence has as many tickets as the longest needs. Otherwise its length decides.
  uint32_t equal_tickets;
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

// Some tokens of one sequence of a transfer, from start on.
typedef struct {
  // packed_row is where the sequence starts in a layer of a packed buffer.
  uint64_t packed_row;
  // The transfer has the sequence's tokens from first up to end. start may lie before first.
  uint32_t start, first, end;
  // The index on each side at which the entry of the sequence's block 0 would stand, modulo 2^32.
  uint32_t from_entry, to_entry;
} Tile;

// The fields of device.Side. A packed buffer has no entries, and uses only first_pool and layer_stride.
typedef struct {
  Addressing addressing;
  uint64_t layers, entries;
  uint32_t layer_entries, plane_entries;
} Side;

// An item is a part of a unit, and a unit is unit_tokens tokens of one head, which are contiguous on both sides.
// A warp moves a group of items_per_group items. Items are numbered [outer][middle][inner][part] within their tile.
typedef struct {
  Side from, to;
  uint64_t tiles, row_bytes;
  // No pool of the source is smaller than pool_size, apart from a second pool that entries choose.
  uint64_t pool_size, second_pool_size;
  Divisor groups_per_tile, tiles_per_layer, parts, inner, middle;
  uint32_t outer, groups, items_per_group, heads, unit_tokens;
  // These say which of the three axes counts what: 0 is the inner one.
  uint32_t plane_position, head_position, unit_position;
  // An item has at most item_bytes, which touch at most item_vectors aligned vectors on either side.
  // item_scale is 2^ITEM_SCALE_SHIFT / item_vectors, rounded up.
  uint32_t item_bytes, item_vectors, item_scale;
} TransferParams;

// The fields of device.GridRun.
typedef struct {
  uint32_t first_block, lane, first_token, required, end, checked;
} GridRun;

typedef struct {
  uint64_t count, stride;
} GridAxis;

// The fields of device.RowGrid. A team of 1 << team_shift threads takes each row.
typedef struct {
  uint64_t pools, entries, runs, seeds, start;
  GridAxis blocks, layers, planes, heads, slots;
  uint64_t row_bytes, first, count;
  uint32_t run_count, team_shift;
} Grid;

// The fields of device.Stream.
typedef struct {
  uint64_t seed, first_token, end;
} Stream;

// The values and the bits of device.Verdict.
enum { ROW_FINE, ROW_UNWRITTEN, ROW_WRONG, ROW_STRAY };
enum { VERDICT_STATE_SHIFT = 62, VERDICT_STREAM_SHIFT = 32 };

// For all kernels of judge.cu. Each uses the grid, and leaves 0 in what it does not need.
typedef struct {
  Grid grid;
  // patterns and digests are those of device.Unwritten. not_fine is a counter.
  uint64_t patterns, digests, verdicts, not_fine;
  // streams holds stream_count streams, which have stream_rows rows in all.
  uint64_t streams, stream_count, stream_rows;
  // The rows to trace have this state or a later one.
  uint64_t least_state;
  // A hash table of slot_mask + 1 slots, from a row's start to its origin. Every word starts as NOTHING.
  uint64_t starts, origins, slot_mask;
} JudgeParams;

#endif
