name: kv/unchanged
description: Keeping no token, or every token, leaves each byte where it was.
matrix:
  kernel: [parallel, pipelined, serial]
  keep: [0, 130, 1000]
steps:
  - kv.cache: {seq_lens: [130, 40], heads: 2, head_size: 64, blocks: shuffled, fill: {seed: 7}}
    as: cache
  - kv.select: {cache: cache, keep: $(keep)}
    as: kept
  - kv.compact: {cache: cache, selection: kept, kernel: $(kernel)}
    expect:
      bytes: $((min(keep, 130) + min(keep, 40)) * 2 * 2 * 64 * 2)
  - compare: {actual: cache.pool, expected: {seed: 7}}
