name: kv/ragged
description: One batch holds sequences that are empty, shorter than what is kept, and just around a block's end.
matrix:
  kernel: [parallel, pipelined, serial]
  pattern: [scatter, runs]
  keep: [1, 33, 64, 500]
steps:
  - kv.cache: {seq_lens: [1500, 0, 1, 63, 64, 65, 700], heads: 2, head_size: 32, blocks: shuffled}
    as: cache
  - kv.select: {cache: cache, keep: $(keep), pattern: $(pattern)}
    as: kept
  - include: {file: _check.yaml, with: {cache: cache, selection: kept, kernel: $(kernel)}}
