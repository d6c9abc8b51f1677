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
    uint64_t rows_before = uint64_t(row.plane * p.heads.value + row.head) * (tile.end - tile.first);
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
  // Each divide takes one index off the number, which at last counts units.
  uint32_t part = divide(number, p.parts);
  uint32_t plane = divide(number, p.planes);
  uint32_t head = divide(number, p.heads);
  uint64_t unit_start = tile.start + uint64_t(number) * p.unit_tokens;
  if (number >= p.units_per_tile || unit_start >= tile.end) return {};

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

// A vector of an item that a thread has loaded, and is to store. Every row starts on a multiple of ALIGNMENT.
template <int ALIGNMENT>
struct Held {
  // The target's aligned vector at `to` gets the bytes from first up to end. They start `skip` bytes into low.
  uint64_t to;
  uint4 low, high;
  uint32_t first : 8, end : 8, skip : 8;

  // The vectors are numbered from the aligned vector in which the item's target starts.
  __device__ __forceinline__ void load(const Item &item, uint32_t vector) {
    int32_t start = 16 * vector - item.to % 16;
    first = max(-start, 0);
    end = min(max(int32_t(item.bytes) - start, int32_t(first)), 16);
    if (first == end) return;
    to = item.to + start;
    uint64_t from = item.from + start;
    skip = from % 16;
    // Only a vector that has some of the bytes is read.
    if (skip + first < 16) low = load_aligned(item, from - skip);
    if (skip + end > 16) high = load_aligned(item, from - skip + 16);
  }

  __device__ __forceinline__ static uint4 load_aligned(const Item &item, uint64_t address) {
    return item.ends_pool ? load_up_to(address, item.from + item.bytes) : __ldg(reinterpret_cast<const uint4 *>(address));
  }

  __device__ __forceinline__ void store() const {
    if (first < end) store_part<ALIGNMENT == 1>(to, realign<ALIGNMENT == 1>(low, high, skip), first, end);
  }
};

template <>
struct Held<16> {
  uint4 *to;
  uint4 bytes;

  __device__ __forceinline__ void load(const Item &item, uint32_t vector) {
    to = nullptr;
    if (16 * vector >= item.bytes) return;
    bytes = __ldcg(reinterpret_cast<const uint4 *>(item.from) + vector);
    to = reinterpret_cast<uint4 *>(uint64_t(item.to)) + vector;
  }

  __device__ __forceinline__ void store() const {
    if (to) __stcg(to, bytes);
  }
};

// Moves the group of that number. A whole warp calls it, with room for an item for each lane and one more.
template <int ALIGNMENT, int HELD>
__device__ __forceinline__ void move_group(const TransferParams &p, uint32_t number, Item *items) {
  // Each divide takes one index off the number, which at last counts layers.
  uint32_t group = divide(number, p.groups_per_tile);
  const Tile tile = reinterpret_cast<const Tile *>(p.tiles)[divide(number, p.tiles_per_layer)];

  // Each lane works out one item. An empty item follows the last.
  uint32_t lane = threadIdx.x % 32;
  Item own = {};
  if (lane < p.items_per_group) own = find_item(p, tile, number, group * p.items_per_group + lane);
  items[lane] = own;
  if (lane == 0) items[32] = {};
  __syncwarp();

  // The lanes then share the vectors of all those items. Each starts all its loads before any store.
#pragma unroll 1
  for (uint32_t first = lane; first < p.items_per_group * p.item_vectors; first += 32 * HELD) {
    Held<ALIGNMENT> held[HELD];
#pragma unroll
    for (int i = 0; i < HELD; i++) {
      uint32_t index = first + 32 * i;
      uint32_t item_index = index * p.item_scale >> ITEM_SCALE_SHIFT;
      const Item item = items[min(item_index, 32u)];
      held[i].load(item, index - item_index * p.item_vectors);
    }
#pragma unroll
    for (int i = 0; i < HELD; i++) held[i].store();
  }
  __syncwarp();
}

// A warp takes several groups only if the launch keeps to a few multiprocessors.
template <int ALIGNMENT, int HELD, int THREADS>
__device__ __forceinline__ void transfer(const TransferParams &p) {
  constexpr uint32_t WARPS = THREADS / 32;
  __shared__ Item items[WARPS][33];
  uint32_t warp = threadIdx.x / 32;
#pragma unroll 1
  for (uint32_t number = blockIdx.x * WARPS + warp; number < p.groups; number += gridDim.x * WARPS) {
    move_group<ALIGNMENT, HELD>(p, number, items[warp]);
    if (THREADS == TRANSFER_THREADS) break;
  }
}

#define KERNELS(ALIGNMENT, HELD)                                                                                \
  extern "C" __global__ void __launch_bounds__(TRANSFER_THREADS) transfer_##ALIGNMENT(const TransferParams p) { \
    transfer<ALIGNMENT, HELD, TRANSFER_THREADS>(p);                                                             \
  }                                                                                                             \
  extern "C" __global__ void __launch_bounds__(LINK_THREADS) link_##ALIGNMENT(const TransferParams p) {         \
    transfer<ALIGNMENT, HELD, LINK_THREADS>(p);                                                                 \
  }

KERNELS(16, TRANSFER_HELD_ALIGNED)
KERNELS(4, TRANSFER_HELD_UNALIGNED)
KERNELS(1, TRANSFER_HELD_UNALIGNED)
