name: bench/kv-16gib
description: The whole way from kv.cache to compare on a cache of 16 GiB. The figure is the case's own duration.
labels: [bench, large]
requires: [cuda]
steps:
  - kv.cache: {batch: 32, seq_len: 131072, heads: 8, head_size: 128, blocks: shuffled}
    as: cache
    expect: {bytes: 16GiB}
  - kv.select: {cache: cache, keep: 16384}
    as: kept
  - kv.reference: {cache: cache, selection: kept}
    as: want
  - kv.compact: {cache: cache, selection: kept}
  - compare: {actual: cache, expected: want}
