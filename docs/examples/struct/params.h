#pragma once
#include <stdint.h>

struct Pools {
  uint8_t *primary, *secondary;
  int32_t row_bytes, tokens_per_block;
};

struct Params {
  Pools pools;
  const uint32_t *table;
  const int32_t *indices, *offsets;
  int32_t max_blocks;
};
