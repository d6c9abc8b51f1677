name: kv/refused
description: Whatever would lead a kernel out of the cache is refused before the kernel runs.
steps:
  - kv.cache: {seq_lens: [4], heads: 2, head_size: 16, fill: {seed: 1}}
    as: cache
  - kv.select: {cache: cache, indices: [[[0, 4], [0, 1]]]}
    name: an index past the sequence
    error: invalid
  - kv.select: {cache: cache, indices: [[[-1, 2], [0, 1]]]}
    name: a negative index
    error: invalid
  - kv.select: {cache: cache, indices: [[[0, 1, 2], [0, 1]]]}
    name: heads of unequal count
    error: invalid
  - kv.row: {cache: cache, seq: 0, head: 0, token: 4, plane: k}
    name: a row past the sequence
    error: invalid

  - kv.select: {cache: cache, indices: [[[1, 3], [2, 3]]]}
    as: kept
  - mem.fill: {buffer: cache.table, fill: {values: [0, 2]}}
  - kv.compact: {cache: cache, selection: kept}
    name: a table that points past the pool
    error: invalid
  - compare: {actual: cache.pool, expected: {seed: 1}}
