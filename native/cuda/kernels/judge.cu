// Writes a model's rows, and says what the rows of a cache hold. It judges the kernels
// that compact caches and move rows, so it must share no code with them.
#include "arrays.cuh"
#include "bytes.cuh"

constexpr uint64_t NOTHING = ~0ull;

// A row of the grid, and this thread's part in the team that takes it.
struct Row {
  const GridRun *run;
  // number counts the blocks of both pools, and token is the token that the row's slot stands for.
  uint32_t number, token;
  // index counts from the grid's first row, and head through all layers and planes of the block.
  uint64_t index, head, slot;
  uint64_t pool, offset, address, size;
  // The thread takes 16 bytes at first_byte, and every step bytes after it.
  uint32_t first_byte, step, team_mask;
};

// The last run that starts at or before a block of the grid.
__device__ __forceinline__ const GridRun *find_run(const Grid &g, uint32_t block) {
  uint32_t low = 0, high = g.run_count - 1;
  while (low < high) {
    uint32_t middle = (low + high + 1) / 2;
    if (element<GridRun>(g.runs, middle).first_block <= block)
      low = middle;
    else
      high = middle - 1;
  }
  return &element<GridRun>(g.runs, low);
}

// Finds the row of this thread's team, and reports whether there is one.
__device__ __forceinline__ bool find_row(const Grid &g, Row &row) {
  uint32_t team = 1u << g.team_shift;
  uint32_t member = threadIdx.x % team;
  row.index = (uint64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x) >> g.team_shift;
  if (row.index >= g.count) return false;
  row.first_byte = 16 * member;
  row.step = 16 * team;
  row.team_mask = (~0u >> (32 - team)) << (threadIdx.x % 32 - member);

  uint64_t heads_per_block = g.layers.count * g.planes.count * g.heads.count;
  uint64_t line = (g.first + row.index) / g.slots.count;
  row.slot = (g.first + row.index) % g.slots.count;
  row.head = line % heads_per_block;
  uint32_t block = line / heads_per_block;
  row.run = find_run(g, block);
  row.token = row.run->first_token + (block - row.run->first_block) * g.slots.count + row.slot;

  // The top bit of an entry leads to the second pool.
  uint32_t entry = element<uint32_t>(g.entries, block);
  uint64_t is_second = entry >> 31, in_pool = entry & 0x7fffffff;
  row.number = is_second * g.blocks.count + in_pool;
  uint64_t plane = row.head / g.heads.count;
  uint64_t place = (is_second << POOL_SHIFT) + g.start + in_pool * g.blocks.stride + row.slot * g.slots.stride;
  place += row.head % g.heads.count * g.heads.stride;
  place += plane % g.planes.count * g.planes.stride;
  place += plane / g.planes.count * g.layers.stride;
  row.pool = place >> POOL_SHIFT;
  row.offset = place - (row.pool << POOL_SHIFT);
  row.address = element<uint64_t>(g.pools, row.pool) + row.offset;
  row.size = g.row_bytes;
  return true;
}

// The pattern that has the model's rows for the row's head.
__device__ __forceinline__ Pattern model_stream(const Grid &g, const Row &row) {
  uint64_t heads_per_block = g.layers.count * g.planes.count * g.heads.count;
  return {element<uint64_t>(g.seeds, row.run->lane * heads_per_block + row.head), PATTERN_SEEDED};
}

__device__ __forceinline__ uint64_t model_offset(const Row &row) { return row.token * row.size; }

__device__ __forceinline__ uint64_t low_half(uint4 v) { return uint64_t(v.y) << 32 | v.x; }
__device__ __forceinline__ uint64_t high_half(uint4 v) { return uint64_t(v.w) << 32 | v.z; }

// A word with zeros after its first `bytes` bytes.
__device__ __forceinline__ uint64_t keep_bytes(uint64_t word, int64_t bytes) {
  return bytes >= 8 ? word : bytes <= 0 ? 0 : word & ((1ull << 8 * bytes) - 1);
}

// Whether the row holds a pattern from an offset on. The whole team calls it.
__device__ __forceinline__ bool holds(const Row &row, Pattern pattern, uint64_t offset) {
  uint64_t differences = 0;
#pragma unroll 1
  for (uint64_t at = row.first_byte; at < row.size; at += row.step) {
    uint4 have = load(row.address, row.size, at);
    uint4 want = generate(pattern, offset + at);
    int64_t left = row.size - at;
    differences |= keep_bytes(low_half(have) ^ low_half(want), left);
    differences |= keep_bytes(high_half(have) ^ high_half(want), left - 8);
  }
  return !__any_sync(row.team_mask, differences != 0);
}

// The row's digest, for the whole team. Any change within 8 aligned bytes of the row is sure to change it.
__device__ __forceinline__ uint64_t digest(const Row &row) {
  uint64_t sum = 0;
#pragma unroll 1
  for (uint64_t at = row.first_byte; at < row.size; at += row.step) {
    uint4 v = load(row.address, row.size, at);
    sum += pattern_splitmix(pattern_splitmix(low_half(v), at) ^ high_half(v), at);
  }
  for (uint32_t distance = row.step / 32; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(row.team_mask, sum, distance);
  return sum;
}

__device__ __forceinline__ uint64_t &stored_digest(const JudgeParams &p, const Row &row) {
  const Grid &g = p.grid;
  uint64_t heads_per_block = g.layers.count * g.planes.count * g.heads.count;
  return element<uint64_t>(p.digests, (row.number * heads_per_block + row.head) * g.slots.count + row.slot);
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) write_rows(const JudgeParams p) {
  Row row;
  if (!find_row(p.grid, row) || row.token >= row.run->end) return;
  Pattern stream = model_stream(p.grid, row);
#pragma unroll 1
  for (uint64_t at = row.first_byte; at < row.size; at += row.step) {
    uint4 v = generate(stream, model_offset(row) + at);
    if (row.address % 16 == 0 && at + 16 <= row.size) {
      element<uint4>(row.address + at, 0) = v;
      continue;
    }
#pragma unroll 1
    for (uint64_t byte = at; byte < min(at + 16, row.size); byte++) {
      element<uint8_t>(row.address, byte) = v.x;
      v = shifted(v, 0, 1);
    }
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) digest_rows(const JudgeParams p) {
  Row row;
  if (!find_row(p.grid, row)) return;
  uint64_t sum = digest(row);
  if (row.first_byte == 0) stored_digest(p, row) = sum;
}

__device__ __forceinline__ bool is_unwritten(const JudgeParams &p, const Row &row) {
  if (p.patterns) return holds(row, element<Pattern>(p.patterns, row.pool), row.offset);
  return p.digests && digest(row) == stored_digest(p, row);
}

__device__ __forceinline__ uint64_t state_of(const JudgeParams &p, const Row &row) {
  bool has_token = row.token < row.run->end;
  if (has_token && holds(row, model_stream(p.grid, row), model_offset(row))) return ROW_FINE;
  bool fill_known = p.patterns || p.digests;
  if (!fill_known && row.token < row.run->required) return ROW_FINE;
  if (!has_token && (row.token >= row.run->checked || !fill_known)) return ROW_FINE;
  if (!is_unwritten(p, row)) return has_token ? ROW_WRONG : ROW_STRAY;
  return has_token && row.token >= row.run->required ? ROW_UNWRITTEN : ROW_FINE;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) judge_rows(const JudgeParams p) {
  Row row;
  bool not_fine = false;
  if (find_row(p.grid, row)) {
    uint64_t state = state_of(p, row);
    if (row.first_byte == 0) {
      element<uint64_t>(p.verdicts, row.index) = state << VERDICT_STATE_SHIFT;
      not_fine = state != ROW_FINE;
    }
  }
  unsigned long long count = __syncthreads_count(not_fine);
  if (threadIdx.x == 0 && count > 0) atomicAdd(&element<unsigned long long>(p.not_fine, 0), count);
}

// Tracing takes three launches. note_starts puts the first 8 bytes of each traceable row into a hash table,
// find_origins looks up every row of the streams there, and confirm_origins compares the rest of the bytes.

// The key of a row of that size, from its first bytes. No key is NOTHING.
__device__ __forceinline__ uint64_t start_of(uint4 first_bytes, uint64_t size) {
  return min(keep_bytes(low_half(first_bytes), size), NOTHING - 1);
}

__device__ __forceinline__ uint64_t first_slot(const JudgeParams &p, uint64_t start) {
  return pattern_splitmix(start, 0) & p.slot_mask;
}

// The slot that has a start, or NOTHING.
__device__ __forceinline__ uint64_t find_slot(const JudgeParams &p, uint64_t start) {
  for (uint64_t slot = first_slot(p, start);; slot = (slot + 1) & p.slot_mask) {
    uint64_t held = element<uint64_t>(p.starts, slot);
    if (held == start) return slot;
    if (held == NOTHING) return NOTHING;
  }
}

__device__ __forceinline__ bool find_traceable_row(const JudgeParams &p, Row &row) {
  return find_row(p.grid, row) && element<uint64_t>(p.verdicts, row.index) >> VERDICT_STATE_SHIFT >= p.least_state;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) note_starts(const JudgeParams p) {
  Row row;
  if (!find_traceable_row(p, row) || row.first_byte != 0) return;
  uint64_t start = start_of(load(row.address, row.size, 0), row.size);
  for (uint64_t slot = first_slot(p, start);; slot = (slot + 1) & p.slot_mask) {
    uint64_t held = atomicCAS(&element<unsigned long long>(p.starts, slot), NOTHING, start);
    if (held == NOTHING || held == start) return;
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) find_origins(const JudgeParams p) {
  uint64_t size = p.grid.row_bytes;
  uint64_t first = (uint64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x) * ORIGINS_PER_THREAD;
  if (first >= p.stream_rows) return;
  uint64_t stream = find_range<Stream>(p.streams, p.stream_count, first);
#pragma unroll 1
  for (uint64_t row = first; row < min(first + ORIGINS_PER_THREAD, p.stream_rows); row++) {
    while (element<Stream>(p.streams, stream).end <= row) stream++;
    uint64_t rows_before = stream > 0 ? element<Stream>(p.streams, stream - 1).end : 0;
    uint64_t token = element<Stream>(p.streams, stream).first_token + row - rows_before;
    Pattern pattern = {element<Stream>(p.streams, stream).seed, PATTERN_SEEDED};
    uint64_t slot = find_slot(p, start_of(generate(pattern, token * size), size));
    if (slot != NOTHING)
      atomicMin(&element<unsigned long long>(p.origins, slot), (stream + 1) << VERDICT_STREAM_SHIFT | token);
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) confirm_origins(const JudgeParams p) {
  Row row;
  if (!find_traceable_row(p, row)) return;
  // A row that a transfer has changed since note_starts may be missing.
  uint64_t slot = find_slot(p, start_of(load(row.address, row.size, 0), row.size));
  uint64_t origin = slot == NOTHING ? NOTHING : element<uint64_t>(p.origins, slot);
  origin = __shfl_sync(row.team_mask, origin, __ffs(row.team_mask) - 1);
  if (origin == NOTHING) return;

  Pattern pattern = {element<Stream>(p.streams, (origin >> VERDICT_STREAM_SHIFT) - 1).seed, PATTERN_SEEDED};
  bool same = holds(row, pattern, uint32_t(origin) * row.size);
  if (same && row.first_byte == 0) element<uint64_t>(p.verdicts, row.index) |= origin;
}
