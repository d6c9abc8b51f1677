name: kv/paged
description: Tokens cross many blocks, which lie in any order, in one pool or in both.
matrix:
  kernel: [parallel, pipelined, serial]
  blocks: [linear, shuffled]
  tokens_per_block: [1, 32, 64]
  secondary: [0, 0.5, 1]
steps:
  - kv.cache:
      seq_lens: [700, 333]
      heads: 2
      head_size: 64
      tokens_per_block: $(tokens_per_block)
      blocks: $(blocks)
      secondary: $(secondary)
    as: cache
  - kv.select: {cache: cache, keep: 300}
    as: kept
  - include: {file: _check.yaml, with: {cache: cache, selection: kept, kernel: $(kernel)}}
