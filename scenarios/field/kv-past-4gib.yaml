name: field/kv-past-4gib
description: >-
  Symptom: all is well until the pool outgrows 4 GiB; then a 32-bit offset wraps,
  and rows move in the pool's first blocks instead. Right: offsets have 64 bits.
labels: [large]
matrix:
  kernel: [parallel, serial]
vars:
  block_size: $(8 * 64 * 128 * 2) # heads × tokens × a row of fp16
  first: $(div(4 * GiB, block_size))
steps:
  - kv.cache:
      seq_lens: [128]
      heads: 8
      head_size: 128
      pool_blocks: $(first + 4)
      blocks:
        - - [$(first + 3), $(first)]
          - [$(first + 1), $(first + 2)]
      fill: none
    as: cache
  - mem.view: {buffer: cache.pool, offset: 4GiB}
    as: used
  - mem.fill: {buffer: used, fill: random}

  - kv.select: {cache: cache, keep: 80}
    as: kept
  - kv.reference: {cache: cache, selection: kept}
    as: want
  - kv.compact: {cache: cache, selection: kept, kernel: $(kernel)}
  - compare: {actual: cache, expected: want}
