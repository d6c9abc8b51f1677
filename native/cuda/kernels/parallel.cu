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
    uint32_t step = (high - low + 31) / 32, place = low + threadIdx.x % 32 * step;
    uint32_t passed = __popc(__ballot_sync(ALL_LANES, place < high && test(place)));
    if (passed == 0) break;
    high = min(high, low + passed * step);
    low += (passed - 1) * step + 1;
  }
  return low;
}

// One block's work: a slice of the rows of some consecutive slots of one list.
struct Chunk {
  uint32_t seq, head, plane, slice;
  // number counts the list's earlier chunks, whose tickets are `spacing` apart.
  uint32_t number, spacing;
  uint32_t first_slot, rows;
  // list is where the list starts in the indices.
  uint64_t list;
};

// Tickets run through heads, planes and slices, then chunks, then sequences.
__device__ __forceinline__ Chunk locate(const ParallelParams &p, uint32_t ticket) {
  const Cache &c = p.cache;
  Chunk k;
  k.spacing = c.heads * c.planes * p.slices;
  k.slice = ticket % p.slices, ticket /= p.slices;
  k.head = ticket % c.heads, ticket /= c.heads;
  k.plane = ticket & (c.planes - 1), ticket >>= c.planes - 1;

  uint32_t kept = p.kept, offset, total;
  if (kept) {
    uint32_t chunks = ((kept - 1) >> p.chunk_shift) + 1;
    k.seq = ticket / chunks, k.number = ticket % chunks;
    offset = k.seq * kept, total = c.batch * kept;
  } else {
    // Counted so, each sequence has room for its chunks and at most one more.
    auto first_chunk = [&](uint32_t seq) { return (word_at(c.offsets, seq) >> p.chunk_shift) + seq; };
    total = word_at(c.offsets, c.batch);
    bool single = p.mode == MODE_SINGLE;
    k.seq = single ? ticket : count_while(c.batch, [&](uint32_t seq) { return first_chunk(seq) <= ticket; }) - 1;
    k.number = single ? 0 : ticket - first_chunk(k.seq);
    offset = word_at(c.offsets, k.seq), kept = word_at(c.offsets, k.seq + 1) - offset;
  }
  k.first_slot = k.number << p.chunk_shift;
  k.rows = k.first_slot < kept ? min(kept - k.first_slot, 1u << p.chunk_shift) : 0;
  k.list = uint64_t(k.head) * total + offset;
  return k;
}

template <typename Vector>
__device__ __forceinline__ void parallel(const ParallelParams &p) {
  constexpr int HELD = PARALLEL_VECTORS / PARALLEL_THREADS;
  __shared__ uint64_t sources[PARALLEL_ROWS], targets[PARALLEL_ROWS];
  __shared__ uint32_t drawn;
  const Cache &c = p.cache;
  const bool ordered = p.mode == MODE_ORDERED;

  uint32_t ticket = blockIdx.x;
  if (ordered) {
    if (threadIdx.x == 0) drawn = atomicInc(reinterpret_cast<uint32_t *>(p.ticket), gridDim.x - 1);
    __syncthreads();
    ticket = drawn;
  }
  const Chunk k = locate(p, ticket);
  if (k.rows == 0) return;

  if (threadIdx.x < k.rows) {
    uint32_t slot = k.first_slot + threadIdx.x, token = word_at(c.indices, k.list + slot);
    uint64_t to = row_address(c, k.seq, k.plane, k.head, slot), from = row_address(c, k.seq, k.plane, k.head, token);
    uint64_t staged = p.staging + ((k.list + slot) * c.planes + k.plane) * c.row_bytes;
    sources[threadIdx.x] = token == slot ? 0 : p.mode == MODE_FROM_STAGING ? staged : from;
    targets[threadIdx.x] = p.mode == MODE_TO_STAGING ? staged : to;
  }
  __syncthreads();

  const uint32_t column = (k.slice << p.slice_shift) + (threadIdx.x & ((1u << p.slice_shift) - 1));
  auto row = [&](int i) { return (i * PARALLEL_THREADS + threadIdx.x) >> p.slice_shift; };
  auto moves = [&](int i) { return row(i) < k.rows && column < c.row_bytes / sizeof(Vector) && sources[row(i)]; };
  Vector held[HELD];
#pragma unroll
  for (int i = 0; i < HELD; i++)
    if (moves(i)) held[i] = __ldcg(reinterpret_cast<const Vector *>(sources[row(i)]) + column);

  uint32_t readers = 0;
  if (ordered && threadIdx.x < 32)
    readers = count_while(k.number, [&](uint32_t n) {
      return word_at(c.indices, k.list + (n << p.chunk_shift)) < k.first_slot + k.rows;
    });
  __syncthreads();
  if (ordered) {
    uint32_t *flag = reinterpret_cast<uint32_t *>(p.flags) + ticket;
    if (threadIdx.x == 0) asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(flag), "r"(p.epoch) : "memory");
    __syncwarp();
    if (threadIdx.x < min(readers, 2u)) {
      flag -= (k.number - (readers - 1 - threadIdx.x)) * k.spacing;
      uint32_t seen;
      do asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
      while (seen != p.epoch);
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < HELD; i++)
    if (moves(i)) __stcg(reinterpret_cast<Vector *>(targets[row(i)]) + column, held[i]);
}

extern "C" __global__ void __launch_bounds__(PARALLEL_THREADS) parallel_16(const ParallelParams p) { parallel<uint4>(p); }
extern "C" __global__ void __launch_bounds__(PARALLEL_THREADS) parallel_4(const ParallelParams p) { parallel<uint32_t>(p); }
extern "C" __global__ void __launch_bounds__(PARALLEL_THREADS) parallel_1(const ParallelParams p) { parallel<uint8_t>(p); }
