// The usual compaction kernel, and the baseline: a block of 32 x 32 threads
// walks the list of one sequence and head, 32 entries at a time.
#include "cache.cuh"

template <typename Vector>
__device__ __forceinline__ void serial(const Cache &c) {
  __shared__ Vector held[2][SERIAL_ROWS][32];
  Vector &key = held[0][threadIdx.y][threadIdx.x];
  Vector &value = held[1][threadIdx.y][threadIdx.x];
  uint32_t seq = blockIdx.x / c.heads;
  uint32_t head = blockIdx.x % c.heads;
  uint32_t offset = word_at(c.offsets, seq);
  uint32_t kept = word_at(c.offsets, seq + 1) - offset;
  uint32_t list = head * word_at(c.offsets, c.batch) + offset;
  const Lane lane = find_lane(c, seq, head);

  // Rows of more than 32 vectors take several walks.
#pragma unroll 1
  for (uint32_t start = 0; start < c.row_bytes; start += 32 * sizeof(Vector)) {
    uint32_t byte = start + threadIdx.x * sizeof(Vector);
    auto vector_at = [&](uint32_t plane, uint32_t token) {
      return reinterpret_cast<Vector *>(row_address(c, lane, plane, token) + byte);
    };
#pragma unroll 1
    for (uint32_t first = 0; first < kept; first += SERIAL_ROWS) {
      // All threads read their rows before any thread writes.
      uint32_t slot = first + threadIdx.y;
      uint32_t token = slot;
      if (slot < kept && byte < c.row_bytes) {
        token = word_at(c.indices, list + slot);
        // With one plane, the value is the key again. That keeps a branch from between the two loads.
        Vector loaded_key = __ldca(vector_at(0, token));
        Vector loaded_value = __ldca(vector_at(c.planes - 1, token));
        key = loaded_key;
        value = loaded_value;
      }
      __syncthreads();
      if (token != slot) {
        Vector *to_key = vector_at(0, slot);
        Vector *to_value = vector_at(c.planes - 1, slot);
        __stwb(to_key, key);
        __stwb(to_value, value);
      }
      __syncthreads();
    }
  }
}

// 32 registers let two blocks share a multiprocessor.
extern "C" __global__ void __maxnreg__(32) serial_16(const Cache c) { serial<uint4>(c); }
extern "C" __global__ void __maxnreg__(32) serial_4(const Cache c) { serial<uint32_t>(c); }
extern "C" __global__ void __maxnreg__(32) serial_1(const Cache c) { serial<uint8_t>(c); }
