name: kv/shared-prefix
description: Two sequences may share a block, as long as the compaction leaves it as it is.
matrix:
  kernel: [parallel, pipelined, serial]
steps:
  - kv.cache:
      seq_lens: [8, 8]
      heads: 1
      head_size: 64
      planes: 1
      tokens_per_block: 4
      blocks: [[[0, 1]], [[0, 2]]]
    as: cache
  - kv.select: {cache: cache, indices: [[[0, 1, 2, 3, 6, 7]], [[0, 1, 2, 3, 5]]]}
    as: kept
  - include: {file: _check.yaml, with: {cache: cache, selection: kept, kernel: $(kernel)}}

  - kv.select: {cache: cache, indices: [[[0, 1, 2, 3]], [[0, 5]]]}
    as: into_the_prefix
  - kv.compact: {cache: cache, selection: into_the_prefix, kernel: $(kernel)}
    error: invalid
