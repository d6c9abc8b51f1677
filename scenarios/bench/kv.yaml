name: bench/kv
description: The three kernels on fp16 heads of 128, from one long prompt to a large batch.
labels: [bench]
requires: [cuda]
matrix:
  shape: # batch x heads, length, kept
    - {name: 1x8-32k-2048, batch: 1, length: 32768, keep: 2048}
    - {name: 1x8-128k-16384, batch: 1, length: 131072, keep: 16384}
    - {name: 8x8-16k-2048, batch: 8, length: 16384, keep: 2048}
    - {name: 32x8-8k-2048, batch: 32, length: 8192, keep: 2048}
    - {name: 64x8-8k-4096, batch: 64, length: 8192, keep: 4096}
steps:
  - kv.cache: {batch: $(shape.batch), seq_len: $(shape.length), heads: 8, head_size: 128, blocks: shuffled, seed: 1}
    as: cache
  - kv.select: {cache: cache, keep: $(shape.keep), seed: 2}
    as: kept
  - kv.bench: {cache: cache, selection: kept, kernel: parallel}
    as: parallel
  - kv.bench: {cache: cache, selection: kept, kernel: pipelined}
    as: pipelined
  - kv.bench: {cache: cache, selection: kept, kernel: serial}
    as: serial
