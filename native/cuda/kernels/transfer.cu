// Moves rows between two caches of any layouts, or between a cache and a packed buffer.
// params.h says how the work is cut into tiles, units, items and groups.
#include "cache.cuh"

constexpr uint32_t ALL_LANES = ~0u;

struct Row {
  uint32_t layer, plane, head, token;
};

// first_entry is the tile's from_entry or to_entry.
__device__ __forceinline__ uint64_t side_address(const TransferParams &p, const Side &side, const Tile &tile,
                                                 uint32_t first_entry, Row row) {
  const Addressing &a = side.addressing;
  if (!side.entries) {
    uint64_t rows_before = uint64_t(row.plane * p.heads.value + row.head) * (tile.end - tile.first);
    return a.first_pool + row.layer * a.layer_stride +
           (tile.packed_row + rows_before + (row.token - tile.first)) * p.row_bytes;
  }
  uint32_t block = row.token;
  uint32_t slot = divide(block, a.tokens_per_block);
  uint32_t index = first_entry + row.layer * side.layer_entries + row.plane * side.plane_entries + block;
  uint64_t layer = __ldg(reinterpret_cast<const uint64_t *>(side.layers) + row.layer);
  uint64_t in_block = layer + row.plane * a.plane_stride + row.head * a.head_stride;
  return address_of(a, word_at(side.entries, index), in_block, slot);
}

struct Item {
  uint64_t from, to;
  uint32_t vectors;
};

// Works out the item of that number in a tile. An item that lies past the tile's tokens has no vectors.
template <typename Vector>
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
  uint64_t unit_vectors = (end - first) * p.row_bytes / sizeof(Vector);
  uint64_t skipped = uint64_t(part) * p.item_vectors.value;
  if (skipped >= unit_vectors) return {};

  Row row = {layer, plane, head, first};
  return {side_address(p, p.from, tile, tile.from_entry, row) + skipped * sizeof(Vector),
          side_address(p, p.to, tile, tile.to_entry, row) + skipped * sizeof(Vector),
          uint32_t(min(unit_vectors - skipped, uint64_t(p.item_vectors.value)))};
}

template <typename Vector, int HELD>
__device__ __forceinline__ void transfer(const TransferParams &p) {
  uint32_t lane = threadIdx.x % 32;
  uint32_t layer = blockIdx.x * (TRANSFER_THREADS / 32) + threadIdx.x / 32;
  if (layer >= p.groups) return;
  uint32_t group = divide(layer, p.groups_per_tile);
  const Tile tile = reinterpret_cast<const Tile *>(p.tiles)[divide(layer, p.tiles_per_layer)];

  // Each lane works out one item of the warp's group.
  Item own = {};
  if (lane < p.items_per_group) own = find_item<Vector>(p, tile, layer, group * p.items_per_group + lane);

  // The lanes then share the vectors of all those items. Each starts all its loads before any store.
  uint32_t vectors = p.items_per_group * p.item_vectors.value;
#pragma unroll 1
  for (uint32_t done = 0; done < vectors; done += 32 * HELD) {
    Vector held[HELD];
    Vector *to[HELD];
#pragma unroll
    for (int i = 0; i < HELD; i++) {
      uint32_t item = done + 32 * i + lane;
      uint32_t vector = divide(item, p.item_vectors);
      auto from = reinterpret_cast<const Vector *>(__shfl_sync(ALL_LANES, own.from, item)) + vector;
      to[i] = reinterpret_cast<Vector *>(__shfl_sync(ALL_LANES, own.to, item)) + vector;
      uint32_t item_vectors = __shfl_sync(ALL_LANES, own.vectors, item);
      if (item < p.items_per_group && vector < item_vectors)
        held[i] = __ldcg(from);
      else
        to[i] = nullptr;
    }
#pragma unroll
    for (int i = 0; i < HELD; i++)
      if (to[i]) __stcg(to[i], held[i]);
  }
}

#define KERNEL(BYTES, Vector, HELD)                                                                        \
  extern "C" __global__ void __launch_bounds__(TRANSFER_THREADS) transfer_##BYTES(const TransferParams p) { \
    transfer<Vector, HELD>(p);                                                                             \
  }

KERNEL(16, uint4, TRANSFER_HELD_WIDE)
KERNEL(4, uint32_t, TRANSFER_HELD_NARROW)
KERNEL(1, uint8_t, TRANSFER_HELD_NARROW)
