// The stronger baseline for compaction: a block walks the list of one sequence
// and head, and fetches the next 32 rows into shared memory while it stores the last 32.
#include "cache.cuh"

// Starts a copy into shared memory. cp.async cannot copy a single byte, so that copy is a plain one.
template <typename Vector>
__device__ __forceinline__ void fetch(Vector *to, const Vector *from) {
  uint32_t shared = __cvta_generic_to_shared(to);
  if constexpr (sizeof(Vector) == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
  else if constexpr (sizeof(Vector) == 4)
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared), "l"(from) : "memory");
  else
    *to = *from;
}

// x is one of WIDTH vectors of a row, and y the slot. Wider rows take several walks.
template <typename Vector, uint32_t WIDTH, bool FIXED_SIZES = false>
__device__ __forceinline__ void pipelined(const Cache &c) {
  extern __shared__ uint4 room[];
  // This thread's place in shared memory. Rounds alternate between two buffers, each with both planes.
  auto held = [&](uint32_t round, uint32_t plane) {
    return reinterpret_cast<Vector *>(room) + ((round % 2 * 2 + plane) * SERIAL_ROWS + threadIdx.y) * WIDTH +
           threadIdx.x;
  };
  uint32_t seq = blockIdx.x / c.heads;
  uint32_t head = blockIdx.x % c.heads;
  uint32_t offset = word_at(c.offsets, seq);
  uint32_t kept = word_at(c.offsets, seq + 1) - offset;
  uint64_t list = uint64_t(head) * word_at(c.offsets, c.batch) + offset;
  const Lane lane = find_lane(c, seq, head);

#pragma unroll 1
  for (uint32_t start = 0; start < c.row_bytes; start += WIDTH * sizeof(Vector)) {
    uint32_t byte = start + threadIdx.x * sizeof(Vector);
    auto vector_at = [&](uint32_t plane, uint32_t token) {
      return reinterpret_cast<Vector *>(row_address<FIXED_SIZES>(c, lane, plane, token) + byte);
    };
    // Starts this thread's copies of a round, and tells whether its row moves.
    auto start_round = [&](uint32_t round) {
      uint32_t slot = round * SERIAL_ROWS + threadIdx.y;
      if (slot >= kept || byte >= c.row_bytes) return false;
      uint32_t token = word_at(c.indices, list + slot);
      if (token == slot) return false;
      // With one plane, the value is the key again.
      const Vector *key = vector_at(0, token);
      const Vector *value = vector_at(c.planes - 1, token);
      fetch(held(round, 0), key);
      fetch(held(round, 1), value);
      return true;
    };

    bool moves = start_round(0);
#pragma unroll 1
    for (uint32_t round = 0; round * SERIAL_ROWS < kept; round++) {
      asm volatile("cp.async.wait_all;" ::: "memory");
      __syncthreads();
      // In an increasing list, the next round reads no slot that this round writes.
      bool next_moves = start_round(round + 1);
      if (moves) {
        uint32_t slot = round * SERIAL_ROWS + threadIdx.y;
        Vector *key = vector_at(0, slot);
        Vector *value = vector_at(c.planes - 1, slot);
        __stwb(key, *held(round, 0));
        __stwb(value, *held(round, 1));
      }
      moves = next_moves;
    }
  }
}

// For the layout that the original kernel takes, the usual sizes of row and block are compiled in.
template <uint32_t ROW_BYTES, uint32_t BLOCK_TOKENS>
__device__ __forceinline__ void fixed(Cache c) {
  c.row_bytes = ROW_BYTES;
  c.addressing.pools = 0;
  c.addressing.plane_stride = 0;
  c.addressing.token_stride = ROW_BYTES;
  c.addressing.block_stride = uint32_t(c.addressing.block_stride);
  c.addressing.tokens_per_block = {0, BLOCK_TOKENS};
  pipelined<uint4, ROW_BYTES / 16, true>(c);
}

#define FIXED(ROW, BLOCK)                                                                              \
  extern "C" __global__ void __launch_bounds__(ROW / 16 * SERIAL_ROWS) fixed_##ROW##_##BLOCK(Cache c) { \
    fixed<ROW, BLOCK>(c);                                                                              \
  }
#define FIXED_ROWS(ROW) FIXED(ROW, 16) FIXED(ROW, 32) FIXED(ROW, 64) FIXED(ROW, 128)
FIXED_ROWS(128)
FIXED_ROWS(256)
FIXED_ROWS(512)

// Every other cache takes one of these, by the size of its vectors.
#define ANY(BYTES, Vector)                                                                                   \
  extern "C" __global__ void __launch_bounds__(PIPELINED_WIDTH *SERIAL_ROWS) any_##BYTES(const Cache c) {    \
    pipelined<Vector, PIPELINED_WIDTH>(c);                                                                   \
  }
ANY(16, uint4)
ANY(4, uint32_t)
ANY(1, uint8_t)
