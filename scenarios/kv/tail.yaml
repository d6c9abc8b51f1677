name: kv/tail
description: The reference covers the pools whole, so one stray row shows wherever it is.
matrix:
  spoilt:
    - {name: dropped-token, row: 9}
    - {name: past-the-sequence, row: 12}
    - {name: unused-block, row: 100}
steps:
  - kv.cache: {seq_lens: [12], heads: 1, head_size: 128, max_tokens: 512}
    as: cache
  - kv.select: {cache: cache, indices: [[[1, 4, 7]]]}
    as: kept
  - kv.reference: {cache: cache, selection: kept}
    as: want
  - kv.compact: {cache: cache, selection: kept}
  - compare: {actual: cache, expected: want}

  - mem.view: {buffer: cache.pool, offset: $(spoilt.row * 256), size: 256}
    as: row
  - mem.fill: {buffer: row, fill: zero}
  - compare: {actual: cache, expected: want}
    error: mismatch
