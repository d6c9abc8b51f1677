// Compaction in place with a block for every chunk of every list. docs/kernels.md
// says why the waiting is enough and cannot deadlock.
#include "cache.cuh"

constexpr uint32_t ALL_LANES = ~0u;

// How many of 0, 1, ... count-1 satisfy a test that holds for a prefix of them.
// A whole warp calls it, and tries 32 places at a time.
template <typename Test>
__device__ __forceinline__ uint32_t count_while(uint32_t count, Test test) {
  uint32_t low = 0, high = count;
  while (low < high) {
    uint32_t step = (high - low + 31) / 32;
    uint32_t place = low + threadIdx.x % 32 * step;
    uint32_t passed = __popc(__ballot_sync(ALL_LANES, place < high && test(place)));
    if (passed == 0) break;
    high = min(high, low + passed * step);
    low += (passed - 1) * step + 1;
  }
  return low;
}

// Where a list lies in the indices.
struct List {
  uint64_t start;
  uint32_t length;
};

__device__ __forceinline__ List find_list(const ParallelParams &p, uint32_t seq, uint32_t head) {
  const Cache &c = p.cache;
  if (p.kept) return {(uint64_t(head) * c.batch + seq) * p.kept, p.kept};
  uint32_t offset = word_at(c.offsets, seq);
  return {uint64_t(head) * word_at(c.offsets, c.batch) + offset, word_at(c.offsets, seq + 1) - offset};
}

// One block's work: a slice of the rows of some consecutive slots of one list.
struct Chunk {
  uint32_t seq, head, plane, slice;
  // number counts the list's earlier chunks, whose tickets are `spacing` apart.
  uint32_t number, spacing;
  uint32_t first_slot, rows;
  // length is the whole list's.
  uint32_t length;
  // list is where the list starts in the indices.
  uint64_t list;
};

// The chunk that a ticket stands for. Tickets run through slices, heads and planes first.
__device__ __forceinline__ Chunk find_chunk(const ParallelParams &p, uint32_t ticket) {
  const Cache &c = p.cache;
  Chunk chunk;
  chunk.spacing = p.slices.value * c.heads * c.planes;
  chunk.slice = divide(ticket, p.slices);
  chunk.head = divide(ticket, p.heads);
  chunk.plane = ticket & (c.planes - 1); // There are 1 or 2 planes.
  ticket >>= c.planes - 1;
  if (p.equal_tickets) {
    // Then through sequences, which puts a list's chunks far apart: few ever wait.
    chunk.seq = divide(ticket, p.batch);
    chunk.number = ticket;
    chunk.spacing *= c.batch;
  } else {
    // Then through chunks. Counted so, a sequence has at most one ticket too many.
    auto first_chunk = [&](uint32_t seq) {
      uint32_t chunks = word_at(c.offsets, seq);
      divide(chunks, p.chunk_rows);
      return chunks + seq;
    };
    chunk.seq = count_while(c.batch, [&](uint32_t seq) { return first_chunk(seq) <= ticket; }) - 1;
    chunk.number = ticket - first_chunk(chunk.seq);
  }

  const List list = find_list(p, chunk.seq, chunk.head);
  chunk.list = list.start;
  chunk.length = list.length;
  chunk.first_slot = chunk.number * p.chunk_rows.value;
  chunk.rows = chunk.first_slot < list.length ? min(list.length - chunk.first_slot, p.chunk_rows.value) : 0;
  return chunk;
}

// The flag that this thread must see raised, or null. A whole warp calls it.
//
// The entries that name the chunk's slots are consecutive and no more than a
// chunk's worth. So they lie in the last two chunks that start below its end.
__device__ __forceinline__ const uint32_t *awaited_flag(const ParallelParams &p, const Chunk &chunk,
                                                        const uint32_t *own_flag) {
  uint32_t below = count_while(chunk.number, [&](uint32_t number) {
    return word_at(p.cache.indices, chunk.list + number * p.chunk_rows.value) < chunk.first_slot + chunk.rows;
  });
  uint32_t lane = threadIdx.x % 32;
  return lane < min(below, 2u) ? own_flag - (chunk.number - below + 1 + lane) * chunk.spacing : nullptr;
}

__device__ __forceinline__ bool is_raised(const uint32_t *flag, uint32_t epoch) {
  uint32_t seen;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
  return seen == epoch;
}

__device__ __forceinline__ void raise_flag(uint32_t *flag, uint32_t epoch) {
  asm volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(flag), "r"(epoch) : "memory");
}

// The threads take the chunk's vectors in turn, so none idles on rows of an odd length. Each holds up to HELD.
template <typename Vector, int HELD>
__device__ __forceinline__ void parallel(const ParallelParams &p) {
  // Vector n of the chunk, which lies in row r, moves from sources[r] + n to targets[r] + n.
  // Both are null for a row that is in place already, and for the row after the last.
  __shared__ Vector *sources[PARALLEL_THREADS + 1], *targets[PARALLEL_THREADS + 1];
  __shared__ uint32_t drawn;
  const Cache &c = p.cache;
  const bool ordered = p.mode == MODE_ORDERED;

  // Blocks that wait draw tickets in the order that they start, so a block waits only for blocks that are running.
  uint32_t ticket = blockIdx.x;
  if (ordered) {
    if (threadIdx.x == 0) drawn = atomicInc(reinterpret_cast<uint32_t *>(p.ticket), gridDim.x - 1);
    __syncthreads();
    ticket = drawn;
  }
  const Chunk chunk = find_chunk(p, ticket);
  if (chunk.rows == 0) return;
  // The last slice of a row may be narrower than the others.
  const uint32_t first_column = chunk.slice * p.slice_vectors;
  const uint32_t width = min(p.slice_vectors, uint32_t(c.row_bytes / sizeof(Vector)) - first_column);
  const uint32_t scale = width == p.slice_vectors ? p.slice_scale : p.last_slice_scale;

  // A thread for each row works out its two addresses. A chunk whose first row lies past
  // the list's slots reads none of them, so no chunk waits for it, and it raises no flag.
  bool signals = false;
  if (threadIdx.x < chunk.rows) {
    uint32_t slot = chunk.first_slot + threadIdx.x;
    uint32_t token = word_at(c.indices, chunk.list + slot);
    signals = ordered && threadIdx.x == 0 && token < chunk.length;
    const Lane lane = find_lane(c, chunk.seq, chunk.head);
    uint64_t to = row_address(c, lane, chunk.plane, slot);
    uint64_t from = row_address(c, lane, chunk.plane, token);
    uint64_t staged = p.staging + ((chunk.list + slot) * c.planes + chunk.plane) * c.row_bytes;
    auto base = [&](uint64_t address) {
      return token == slot ? nullptr : reinterpret_cast<Vector *>(address) + first_column - threadIdx.x * width;
    };
    sources[threadIdx.x] = base(p.mode == MODE_FROM_STAGING ? staged : from);
    targets[threadIdx.x] = base(p.mode == MODE_TO_STAGING ? staged : to);
  }
  if (threadIdx.x == 0) sources[chunk.rows] = targets[chunk.rows] = nullptr;
  // Meanwhile the last warp finds the flags to wait for.
  uint32_t *own_flag = reinterpret_cast<uint32_t *>(p.flags) + ticket;
  const uint32_t *awaited =
      ordered && threadIdx.x >= PARALLEL_THREADS - 32 ? awaited_flag(p, chunk, own_flag) : nullptr;
  __syncthreads();

  // Read the rows into registers. Short chunks skip the last steps of the unrolled loops.
  auto row = [&](int i) { return min((threadIdx.x + i * PARALLEL_THREADS) * scale >> SLICE_SCALE_SHIFT, chunk.rows); };
  auto needed = [&](int i) { return i < HELD && i * PARALLEL_THREADS < chunk.rows * width; };
  Vector held[HELD] = {};
#pragma unroll
  for (int i = 0; needed(i); i++)
    if (const Vector *from = sources[row(i)]) held[i] = __ldcg(from + threadIdx.x + i * PARALLEL_THREADS);
  bool must_wait = awaited && !is_raised(awaited, p.epoch);

  // The barrier puts every thread's reads before the release, and an acquire that has succeeded before every write.
  bool some_wait = __syncthreads_or(must_wait);
  if (signals) raise_flag(own_flag, p.epoch);
  if (some_wait) {
    while (must_wait) must_wait = !is_raised(awaited, p.epoch);
    __syncthreads();
  }

  // Every earlier reader of these slots has finished, so write the rows.
#pragma unroll
  for (int i = 0; needed(i); i++)
    if (Vector *to = targets[row(i)]) __stcg(to + threadIdx.x + i * PARALLEL_THREADS, held[i]);
}

// For lists so short that a block has a thread for every vector of a slice: x is
// the vector and y the slot. Latency is all that counts, so it takes the fewest steps.
template <typename Vector>
__device__ __forceinline__ void short_lists(const ParallelParams &p) {
  const Cache &c = p.cache;
  uint32_t seq = blockIdx.x;
  uint32_t slice = divide(seq, p.slices);
  uint32_t head = divide(seq, p.heads);
  uint32_t byte = (slice * p.slice_vectors + threadIdx.x) * sizeof(Vector);
  const Lane lane = find_lane(c, seq, head);
  auto vector_at = [&](uint32_t plane, uint32_t token) {
    return reinterpret_cast<Vector *>(row_address(c, lane, plane, token) + byte);
  };

  const List list = find_list(p, seq, head);
  uint32_t slot = threadIdx.y;
  uint32_t token = slot;
  Vector key, value, *to_key, *to_value;
  if (slot < list.length && byte < c.row_bytes) {
    token = word_at(c.indices, list.start + slot);
    to_key = vector_at(0, slot);
    to_value = vector_at(c.planes - 1, slot);
    key = __ldcg(vector_at(0, token));
    value = __ldcg(vector_at(c.planes - 1, token));
  }
  __syncthreads();
  if (token != slot) {
    __stcg(to_key, key);
    __stcg(to_value, value);
  }
}

// With 48 registers for each thread, a multiprocessor runs five blocks at a time.
#define KERNELS(BYTES, Vector, HELD)                                                                                 \
  extern "C" __global__ void __maxnreg__(48) parallel_##BYTES(const ParallelParams p) { parallel<Vector, HELD>(p); } \
  extern "C" __global__ void __maxnreg__(32) short_##BYTES(const ParallelParams p) { short_lists<Vector>(p); }

KERNELS(16, uint4, PARALLEL_HELD_WIDE)
KERNELS(4, uint32_t, PARALLEL_HELD_NARROW)
KERNELS(1, uint8_t, PARALLEL_HELD_NARROW)

// Short rows cannot fill those registers, so their kernel has fewer, and makes room for a sixth block.
extern "C" __global__ void __maxnreg__(40) slim_16(const ParallelParams p) { parallel<uint4, PARALLEL_HELD_SLIM>(p); }
