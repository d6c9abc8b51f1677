name: kv/nan
description: A row of NaN is wrong, however wide the tolerance.
steps:
  - kv.cache: {seq_lens: [12], heads: 1, head_size: 128, dtype: fp16, fill: {byte: 0x3c}} # about 1.06
    as: cache
  - kv.select: {cache: cache, indices: [[[1, 4, 7]]]}
    as: kept
  - kv.reference: {cache: cache, selection: kept}
    as: want
  - kv.compact: {cache: cache, selection: kept}
  - compare: {actual: cache, expected: want, atol: 1000}

  - kv.row: {cache: cache, seq: 0, head: 0, token: 1, plane: v}
    as: row
  - mem.fill: {buffer: row, fill: {byte: 0xff}} # NaN
  - compare: {actual: cache, expected: want, atol: 1000}
    error: mismatch
