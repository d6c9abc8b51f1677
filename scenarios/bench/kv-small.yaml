name: bench/kv-small
description: A bench small enough for the emulated device, whose figures say nothing about a GPU.
labels: [bench]
steps:
  - kv.cache: {batch: 2, seq_len: 2048, heads: 2, head_size: 128, blocks: shuffled, seed: 1, fill: {seed: 3}}
    as: cache
  - kv.select: {cache: cache, keep: 512, seed: 2}
    as: kept
  - kv.bench: {cache: cache, selection: kept, kernel: parallel}
    as: parallel
  - kv.bench: {cache: cache, selection: kept, kernel: pipelined}
    as: pipelined
  - kv.bench: {cache: cache, selection: kept, kernel: serial}
    as: serial
  - compare: {actual: cache.pool, expected: {seed: 3}}
    name: the cache ends as it began
