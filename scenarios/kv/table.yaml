name: kv/table
description: A block table written by hand, with blocks out of order, in both pools, and left unused.
matrix:
  kernel: [parallel, pipelined, serial]
steps:
  - kv.cache:
      seq_lens: [10, 3]
      heads: 2
      head_size: 16
      tokens_per_block: 4
      pool_blocks: 12
      secondary: 0.25
      blocks: # for each sequence, the blocks of K, then of V; bit 31 picks the secondary pool
        - [[7, 0x80000002, 1], [0x80000000, 4, 8]]
        - [[2], [0x80000001]]
    as: cache
  - kv.row: {cache: cache, seq: 0, plane: k, head: 1, token: 5}
    name: token 5 is slot 1 of block 2 in the secondary pool
    expect:
      address: $(cache.secondary_pool.address + ((2 * 2 + 1) * 4 + 1) * 16 * 2)

  - kv.select:
      cache: cache
      indices:
        - [[0, 2, 5, 7, 8, 9], [3, 4, 5, 6, 8, 9]]
        - [[2], [1]]
    as: kept
  - include: {file: _check.yaml, with: {cache: cache, selection: kept, kernel: $(kernel)}}
