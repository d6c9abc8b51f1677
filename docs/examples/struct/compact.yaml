# runner run --trust compact.yaml
name: own/compact
description: A compaction kernel that takes one struct by value, against the reference.
matrix:
  head_size: [64, 128]
vars:
  bug: 0
steps:
  - cuda.load: {file: compact.cu, defines: {BUG: $(bug)}}
    as: module
  - kv.cache: {seq_lens: [1000, 37, 4096], heads: 8, head_size: $(head_size), dtype: fp16, tokens_per_block: 64, blocks: shuffled, secondary: 0.25}
    as: cache
  - kv.select: {cache: cache, keep: 512}
    as: kept
  - kv.reference: {cache: cache, selection: kept}
    as: want
  - cuda.launch:
      module: module
      entry: compact
      grid: [3, 8, 2]
      block: 128
      args:
        - struct:
            - struct: [cache.pool, cache.secondary_pool, {int32: $(2 * head_size)}, {int32: 64}]
            - in: cache.table
            - in: kept.indices
            - in: kept.offsets
            - int32: $(cache.table.shape[2])
  - compare: {actual: cache, expected: want}
