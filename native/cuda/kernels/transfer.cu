// Moves rows between two caches of any layouts, or between a cache and a packed buffer.
// params.h says how the work is cut into tiles, units, items and groups.
#include "cache.cuh"
#include "unaligned.cuh"

struct Row {
  uint32_t layer, plane, head, token;
};

// first_entry is the tile's from_entry or to_entry.
__device__ __forceinline__ Location locate(const TransferParams &p, const Side &side, const Tile &tile,
                                           uint32_t first_entry, Row row) {
  const Addressing &a = side.addressing;
  if (!side.entries) {
    uint64_t rows_before = uint64_t(row.plane * p.heads + row.head) * (tile.end - tile.first);
    uint64_t in_layer = (tile.packed_row + rows_before + (row.token - tile.first)) * p.row_bytes;
    return {a.first_pool, row.layer * a.layer_stride + in_layer, false};
  }
  uint32_t block = row.token;
  uint32_t slot = divide(block, a.tokens_per_block);
  uint32_t index = first_entry + row.layer * side.layer_entries + row.plane * side.plane_entries + block;
  uint64_t layer = __ldg(reinterpret_cast<const uint64_t *>(side.layers) + row.layer);
  uint64_t in_block = layer + row.plane * a.plane_stride + row.head * a.head_stride;
  return locate(a, word_at(side.entries, index), in_block, slot);
}

// It fills one 16-byte load from shared memory. An address on a GPU has at most 48 bits.
struct alignas(16) Item {
  uint64_t from;
  uint64_t to : 48, bytes : 15;
  // ends_pool says that the source's last aligned vector may reach past the end of its pool.
  uint64_t ends_pool : 1;
};

// Works out the item of that number in a tile. An item that lies past the tile's tokens has no bytes.
__device__ __forceinline__ Item find_item(const TransferParams &p, const Tile &tile, uint32_t layer, uint32_t number) {
  // Each divide takes one index off the number, which at last counts along the outer axis.
  uint32_t part = divide(number, p.parts);
  uint32_t inner = divide(number, p.inner);
  uint32_t middle = divide(number, p.middle);
  auto index_at = [&](uint32_t position) { return position == 0 ? inner : position == 1 ? middle : number; };
  uint32_t plane = index_at(p.plane_position), head = index_at(p.head_position);
  uint64_t unit_start = tile.start + uint64_t(index_at(p.unit_position)) * p.unit_tokens;
  if (number >= p.outer || unit_start >= tile.end) return {};

  // The transfer's tokens may start or end within a unit.
  uint32_t first = max(uint32_t(unit_start), tile.first);
  uint32_t end = min(unit_start + p.unit_tokens, uint64_t(tile.end));
  uint64_t unit_bytes = (end - first) * p.row_bytes;
  uint64_t skipped = uint64_t(part) * p.item_bytes;
  if (skipped >= unit_bytes) return {};

  Row row = {layer, plane, head, first};
  Location from = locate(p, p.from, tile, tile.from_entry, row);
  Location to = locate(p, p.to, tile, tile.to_entry, row);
  uint64_t bytes = min(unit_bytes - skipped, uint64_t(p.item_bytes));
  bool ends_pool = from.offset + skipped + bytes + 16 > (from.is_second ? p.second_pool_size : p.pool_size);
  return {from.address() + skipped, to.address() + skipped, bytes, ends_pool};
}

// The lanes of a warp share the vectors of a group's items. Each item has room for item_vectors of them.
struct Vector {
  uint32_t item, in_item;
};

__device__ __forceinline__ Vector find_vector(const TransferParams &p, uint32_t index) {
  uint32_t item = index * p.item_scale >> ITEM_SCALE_SHIFT;
  return {min(item, 32u), index - item * p.item_vectors};
}

// Moves each lane's item, which starts and ends on multiples of 16. A lane starts all its loads before any store.
template <int WARPS>
__device__ __forceinline__ void move_aligned(const TransferParams &p, const Item &own) {
  // An empty item follows the last.
  __shared__ Item all_items[WARPS][33];
  Item *items = all_items[threadIdx.x / 32];
  uint32_t lane = threadIdx.x % 32;
  items[lane] = own;
  if (lane == 0) items[32] = {};
  __syncwarp();

#pragma unroll 1
  for (uint32_t first = lane; first < p.items_per_group * p.item_vectors; first += ALIGNED_VECTORS) {
    uint4 held[ALIGNED_VECTORS / 32], *to[ALIGNED_VECTORS / 32] = {};
#pragma unroll
    for (int i = 0; i < ALIGNED_VECTORS / 32; i++) {
      Vector vector = find_vector(p, first + 32 * i);
      const Item item = items[vector.item];
      if (16 * vector.in_item >= item.bytes) continue;
      held[i] = __ldcg(reinterpret_cast<const uint4 *>(item.from) + vector.in_item);
      to[i] = reinterpret_cast<uint4 *>(uint64_t(item.to)) + vector.in_item;
    }
#pragma unroll
    for (int i = 0; i < ALIGNED_VECTORS / 32; i++)
      if (to[i]) __stcg(to[i], held[i]);
  }
}

// Unaligned items go through a stage in shared memory. The warp copies the aligned vectors of their sources there,
// and then picks the bytes for the aligned vectors of their targets.
struct Stage {
  // An item's source ends that many bytes after the aligned address.
  struct alignas(16) Source {
    uint64_t aligned;
    uint32_t end, ends_pool;
  } sources[33];

  // An item's target is the bytes from first up to end, counted from the aligned address.
  struct alignas(16) Target {
    uint64_t aligned;
    int16_t first, end;
    // Byte i of the target is byte own + i of the vectors. From end on, it is byte next + i, unless next is NO_NEXT.
    int16_t own, next;
  } targets[33];

  // An unaligned read may touch a few bytes on either side of the vectors.
  uint4 before, vectors[STAGED_VECTORS], after;
};

constexpr int16_t NO_NEXT = -0x8000;

// Where one item goes on in the target where the one before ends, the earlier stores the vector that they share.
__device__ __forceinline__ Stage::Target find_target(const TransferParams &p, const Item &own) {
  uint32_t lane = threadIdx.x % 32;
  int32_t first = own.to % 16, end = first + own.bytes;
  int32_t in_stage = 16 * lane * p.item_vectors + own.from % 16;

  // Both must be long enough to fill that vector.
  bool is_long = own.bytes >= 16;
  uint64_t previous_end = __shfl_up_sync(~0u, is_long ? uint64_t(own.to) + own.bytes : 0, 1);
  bool is_joined = is_long && previous_end == own.to && first > 0;
  int32_t next_in_stage = __shfl_down_sync(~0u, is_joined ? in_stage : -1, 1);
  bool has_next = lane < 31 && next_in_stage >= 0;
  return {own.to - first, int16_t(is_joined ? 16 : first), int16_t(end), int16_t(in_stage - first),
          has_next ? int16_t(next_in_stage - end) : NO_NEXT};
}

__device__ __forceinline__ void fill_stage(const TransferParams &p, Stage &stage) {
  uint32_t lane = threadIdx.x % 32;
  uint4 held[STAGED_VECTORS / 32] = {};
#pragma unroll
  for (int i = 0; i < STAGED_VECTORS / 32; i++) {
    Vector vector = find_vector(p, lane + 32 * i);
    const Stage::Source source = stage.sources[vector.item];
    if (16 * vector.in_item >= source.end) continue;
    const uint4 *from = reinterpret_cast<const uint4 *>(source.aligned) + vector.in_item;
    held[i] = source.ends_pool ? load_up_to(uint64_t(from), source.aligned + source.end) : __ldcg(from);
  }
#pragma unroll
  for (int i = 0; i < STAGED_VECTORS / 32; i++) stage.vectors[lane + 32 * i] = held[i];
}

// Unless ANY_ALIGNMENT is set, 4 divides every address and size.
template <bool ANY_ALIGNMENT>
__device__ __forceinline__ void empty_stage(const TransferParams &p, const Stage &stage) {
  const uint8_t *staged = reinterpret_cast<const uint8_t *>(stage.vectors);
#pragma unroll
  for (int i = 0; i < STAGED_VECTORS / 32; i++) {
    Vector vector = find_vector(p, threadIdx.x % 32 + 32 * i);
    const Stage::Target target = stage.targets[vector.item];
    int32_t at = 16 * vector.in_item;
    int32_t first = max(target.first - at, 0), end = min(target.end - at, 16);
    if (first >= end) continue;

    bool goes_on = target.next != NO_NEXT;
    uint4 bytes = read_spliced<ANY_ALIGNMENT>(staged, target.own + at, target.next + at, goes_on ? end : 16);
    store_part<ANY_ALIGNMENT>(target.aligned + at, bytes, first, goes_on ? 16 : end);
  }
}

// Moves each lane's item, which may have any alignment.
template <bool ANY_ALIGNMENT, int WARPS>
__device__ __forceinline__ void move_staged(const TransferParams &p, const Item &own) {
  __shared__ Stage stages[WARPS];
  Stage &stage = stages[threadIdx.x / 32];
  uint32_t lane = threadIdx.x % 32, skew = own.from % 16;
  stage.sources[lane] = {own.from - skew, skew + uint32_t(own.bytes), uint32_t(own.ends_pool)};
  stage.targets[lane] = find_target(p, own);
  // An empty item follows the last.
  if (lane == 0) {
    stage.sources[32] = {};
    stage.targets[32] = {};
  }
  __syncwarp();
  fill_stage(p, stage);
  __syncwarp();
  empty_stage<ANY_ALIGNMENT>(p, stage);
}

// Moves the group of that number. A whole warp calls it. Every row starts on a multiple of ALIGNMENT.
template <int ALIGNMENT, int WARPS>
__device__ __forceinline__ void move_group(const TransferParams &p, uint32_t number) {
  // Each divide takes one index off the number, which at last counts layers.
  uint32_t group = divide(number, p.groups_per_tile);
  const Tile tile = reinterpret_cast<const Tile *>(p.tiles)[divide(number, p.tiles_per_layer)];

  // Each lane works out one item.
  uint32_t lane = threadIdx.x % 32;
  Item own = {};
  if (lane < p.items_per_group) own = find_item(p, tile, number, group * p.items_per_group + lane);
  if constexpr (ALIGNMENT == 16)
    move_aligned<WARPS>(p, own);
  else
    move_staged<ALIGNMENT == 1, WARPS>(p, own);
  __syncwarp();
}

// In transfer_N each warp takes one group. pinned_N is for pinned host memory, and has blocks of THREADS threads.
// It keeps to a few multiprocessors, so each of its warps takes many groups.
#define KERNELS(ALIGNMENT, THREADS)                                                                             \
  extern "C" __global__ void __launch_bounds__(TRANSFER_THREADS) transfer_##ALIGNMENT(const TransferParams p) { \
    uint32_t number = blockIdx.x * (TRANSFER_THREADS / 32) + threadIdx.x / 32;                                  \
    if (number < p.groups) move_group<ALIGNMENT, TRANSFER_THREADS / 32>(p, number);                             \
  }                                                                                                             \
  extern "C" __global__ void __launch_bounds__(THREADS) pinned_##ALIGNMENT(const TransferParams p) {            \
    constexpr uint32_t WARPS = THREADS / 32;                                                                    \
    uint32_t first = blockIdx.x * WARPS + threadIdx.x / 32;                                                     \
    for (uint32_t number = first; number < p.groups; number += gridDim.x * WARPS)                               \
      move_group<ALIGNMENT, WARPS>(p, number);                                                                  \
  }

KERNELS(16, PINNED_THREADS)
KERNELS(4, STAGED_PINNED_THREADS)
KERNELS(1, STAGED_PINNED_THREADS)
