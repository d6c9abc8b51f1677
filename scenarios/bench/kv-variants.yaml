name: bench/kv-variants
description: The kernels again, with one thing changed from fp16 heads of 128, 64-token blocks and scattered tokens.
labels: [bench]
requires: [cuda]
matrix:
  variant:
    - {name: fp8, dtype: fp8, head_size: 128, tokens_per_block: 64, pattern: scatter}
    - {name: head-64, dtype: fp16, head_size: 64, tokens_per_block: 64, pattern: scatter}
    - {name: head-256, dtype: fp16, head_size: 256, tokens_per_block: 64, pattern: scatter}
    - {name: block-32, dtype: fp16, head_size: 128, tokens_per_block: 32, pattern: scatter}
    - {name: runs, dtype: fp16, head_size: 128, tokens_per_block: 64, pattern: runs}
  shape: # batch x heads, length, kept
    - {name: 1x8-32k-2048, batch: 1, length: 32768, keep: 2048}
    - {name: 1x8-128k-16384, batch: 1, length: 131072, keep: 16384}
    - {name: 8x8-16k-2048, batch: 8, length: 16384, keep: 2048}
    - {name: 32x8-8k-2048, batch: 32, length: 8192, keep: 2048}
    - {name: 64x8-8k-4096, batch: 64, length: 8192, keep: 4096}
steps:
  - kv.cache:
      batch: $(shape.batch)
      seq_len: $(shape.length)
      heads: 8
      head_size: $(variant.head_size)
      dtype: $(variant.dtype)
      tokens_per_block: $(variant.tokens_per_block)
      blocks: shuffled
      seed: 1
    as: cache
  - kv.select: {cache: cache, keep: $(shape.keep), pattern: $(variant.pattern), seed: 2}
    as: kept
  - kv.bench: {cache: cache, selection: kept, kernel: parallel}
    as: parallel
  - kv.bench: {cache: cache, selection: kept, kernel: pipelined}
    as: pipelined
  - kv.bench: {cache: cache, selection: kept, kernel: serial}
    as: serial
