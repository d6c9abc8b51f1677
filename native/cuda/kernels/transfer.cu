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
  uint64_t to : 48, bytes : 14;
  // ends_pool says that the source's last aligned vector may reach past the end of its pool.
  uint64_t ends_pool : 1;
  // joined says that the item's first aligned vector in the target is stored with the item before it.
  uint64_t joined : 1;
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
  return {from.address() + skipped, to.address() + skipped, bytes, ends_pool, false};
}

// The lanes of a warp share the vectors of a group's items. Each item has room for item_vectors of them.
struct Vector {
  uint32_t item, in_item;
};

__device__ __forceinline__ Vector find_vector(const TransferParams &p, uint32_t index) {
  uint32_t item = index * p.item_scale >> ITEM_SCALE_SHIFT;
  return {min(item, 32u), index - item * p.item_vectors};
}

// Moves items that start and end on multiples of 16. A lane starts all its loads before any store.
__device__ __forceinline__ void move_aligned(const TransferParams &p, const Item *items) {
#pragma unroll 1
  for (uint32_t first = threadIdx.x % 32; first < p.items_per_group * p.item_vectors; first += ALIGNED_VECTORS) {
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

// Copies each aligned vector that has some of an item's source to the stage.
__device__ __forceinline__ void fill_stage(const TransferParams &p, const Item *items, uint4 *stage) {
  uint32_t lane = threadIdx.x % 32;
  uint4 held[STAGED_VECTORS / 32] = {};
#pragma unroll
  for (int i = 0; i < STAGED_VECTORS / 32; i++) {
    Vector vector = find_vector(p, lane + 32 * i);
    const Item item = items[vector.item];
    uint64_t address = item.from - item.from % 16 + 16 * vector.in_item, end = item.from + item.bytes;
    if (address >= end) continue;
    held[i] = item.ends_pool ? load_up_to(address, end) : __ldcg(reinterpret_cast<const uint4 *>(address));
  }
#pragma unroll
  for (int i = 0; i < STAGED_VECTORS / 32; i++) stage[lane + 32 * i] = held[i];
}

// Stores each aligned vector that has some of an item's target. Without BYTES, 4 divides every address and size.
template <bool BYTES>
__device__ __forceinline__ void empty_stage(const TransferParams &p, const Item *items, const uint4 *stage) {
#pragma unroll 1
  for (uint32_t index = threadIdx.x % 32; index < p.items_per_group * p.item_vectors; index += 32) {
    Vector vector = find_vector(p, index);
    const Item item = items[vector.item];
    // The vector starts that far into the item, and gets the item's bytes from first up to end.
    int32_t start = 16 * vector.in_item - uint32_t(item.to) % 16;
    int32_t first = max(-start, 0), end = min(int32_t(item.bytes) - start, 16);
    if (first >= end || (first > 0 && item.joined)) continue;

    int32_t room = 16 * (index - vector.in_item);
    uint4 bytes = read_unaligned<BYTES>(stage, room + int32_t(item.from % 16) + start);
    if (end < 16 && items[vector.item + 1].joined) {
      int32_t next = room + 16 * p.item_vectors + items[vector.item + 1].from % 16;
      bytes = splice(bytes, read_unaligned<BYTES>(stage, next - end), end);
      end = 16;
    }
    store_part<BYTES>(item.to + start, bytes, first, end);
  }
}

// Whether an item goes on where that of the lane before ends, and both are long enough to fill the vector there.
__device__ __forceinline__ bool joins_previous(const Item &item) {
  bool is_long = item.bytes >= 16;
  uint64_t previous_end = __shfl_up_sync(~0u, is_long ? uint64_t(item.to) + item.bytes : 0, 1);
  return is_long && previous_end == item.to;
}

// Moves the group of that number. A whole warp calls it. Every row starts on a multiple of ALIGNMENT.
template <int ALIGNMENT, int WARPS>
__device__ __forceinline__ void move_group(const TransferParams &p, uint32_t number) {
  // Each divide takes one index off the number, which at last counts layers.
  uint32_t group = divide(number, p.groups_per_tile);
  const Tile tile = reinterpret_cast<const Tile *>(p.tiles)[divide(number, p.tiles_per_layer)];

  // Each lane works out one item. An empty item follows the last.
  __shared__ Item all_items[WARPS][33];
  Item *items = all_items[threadIdx.x / 32];
  uint32_t lane = threadIdx.x % 32;
  Item own = {};
  if (lane < p.items_per_group) own = find_item(p, tile, number, group * p.items_per_group + lane);
  if constexpr (ALIGNMENT < 16) own.joined = joins_previous(own);
  items[lane] = own;
  if (lane == 0) items[32] = {};
  __syncwarp();

  if constexpr (ALIGNMENT == 16) {
    move_aligned(p, items);
  } else {
    // An unaligned read may touch one vector on either side of the stage.
    __shared__ uint4 stages[WARPS][1 + STAGED_VECTORS + 1];
    uint4 *stage = &stages[threadIdx.x / 32][1];
    fill_stage(p, items, stage);
    __syncwarp();
    empty_stage<ALIGNMENT == 1>(p, items, stage);
  }
  __syncwarp();
}

// In transfer each warp takes one group. link keeps to a few multiprocessors, so each of its warps takes many.
#define KERNELS(ALIGNMENT, LINK_SIZE)                                                                           \
  extern "C" __global__ void __launch_bounds__(TRANSFER_THREADS) transfer_##ALIGNMENT(const TransferParams p) { \
    uint32_t number = blockIdx.x * (TRANSFER_THREADS / 32) + threadIdx.x / 32;                                  \
    if (number < p.groups) move_group<ALIGNMENT, TRANSFER_THREADS / 32>(p, number);                             \
  }                                                                                                             \
  extern "C" __global__ void __launch_bounds__(LINK_SIZE) link_##ALIGNMENT(const TransferParams p) {            \
    constexpr uint32_t WARPS = LINK_SIZE / 32;                                                                  \
    for (uint32_t number = blockIdx.x * WARPS + threadIdx.x / 32; number < p.groups; number += gridDim.x * WARPS) \
      move_group<ALIGNMENT, WARPS>(p, number);                                                                  \
  }

KERNELS(16, LINK_THREADS)
KERNELS(4, STAGED_LINK_THREADS)
KERNELS(1, STAGED_LINK_THREADS)
