name: bench/kv-layers
description: One prompt of 32k tokens is compacted to 2048, in 32 layers of 8 heads at once.
labels: [bench]
requires: [cuda]
steps:
  - kv.cache: {seq_lens: [32768], layers: 32, heads: 8, head_size: 128, blocks: shuffled, seed: 1}
    as: cache
  - kv.select: {cache: cache, keep: 2048, seed: 2}
    as: kept
  - kv.bench: {cache: cache, selection: kept, kernel: parallel}
    as: parallel
  - kv.bench: {cache: cache, selection: kept, kernel: pipelined}
    as: pipelined
