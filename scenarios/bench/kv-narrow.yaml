name: bench/kv-narrow
description: Compaction of rows that are no multiple of 128 bytes. Each of 64 × 8 heads keeps half of 8k tokens.
labels: [bench]
requires: [cuda]
matrix:
  row: [96, 132, 160]
steps:
  - kv.cache: {batch: 64, seq_len: 8192, heads: 8, head_size: $(row), dtype: uint8, blocks: shuffled}
    as: cache
  - kv.select: {cache: cache, keep: 4096}
    as: kept
  - kv.bench: {cache: cache, selection: kept}
    as: parallel
