#pragma once
#include <stdint.h>

// The two pools that hold a KV cache's blocks.
struct Pools {
  uint8_t *primary, *secondary;
  int32_t row_bytes, tokens_per_block;
};

// The one parameter of the kernel in compact.cu.
struct Params {
  Pools pools;
  // Holds max_blocks block numbers for each sequence and plane. The top bit marks a block of the secondary pool.
  const uint32_t *table;
  // For each head, indices lists the tokens to keep. offsets says where each sequence's part of such a list starts.
  const int32_t *indices, *offsets;
  int32_t max_blocks;
};
