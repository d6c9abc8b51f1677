name: kv/rows
description: >-
  Without a reference: a kept row reaches its slot, its neighbour would not pass
  for it, and the rows behind the kept ones stay as they were.
matrix:
  kernel: [parallel, pipelined, serial]
  plane: [k, v]
steps:
  - kv.cache: {seq_lens: [100], heads: 2, head_size: 128, blocks: shuffled, seed: 1, fill: {seed: 2}}
    as: cache
  - kv.cache: {seq_lens: [100], heads: 2, head_size: 128, blocks: shuffled, seed: 1, fill: {seed: 2}}
    as: before
  - kv.select: {cache: cache, indices: [[[5, 6, 7], [0, 70, 99]]]}
    as: kept
  - kv.compact: {cache: cache, selection: kept, kernel: $(kernel)}

  - kv.row: {cache: cache, seq: 0, head: 1, token: 1, plane: $(plane)}
    as: slot
  - kv.row: {cache: before, seq: 0, head: 1, token: 70, plane: $(plane)}
    as: source
  - kv.row: {cache: before, seq: 0, head: 1, token: 71, plane: $(plane)}
    as: neighbour
  - compare: {actual: slot, expected: source}
  - compare: {actual: slot, expected: neighbour}
    error: mismatch

  - kv.row: {cache: cache, seq: 0, head: 1, token: 3, plane: $(plane)}
    as: tail
  - kv.row: {cache: before, seq: 0, head: 1, token: 3, plane: $(plane)}
    as: old_tail
  - compare: {actual: tail, expected: old_tail}
