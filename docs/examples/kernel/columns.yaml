# runner run --trust columns.yaml
name: kernel/columns
description: A kernel of your own, checked against the reference and timed beside the built-in one.
requires: [cuda]
vars:
  batch: 4
  heads: 8
steps:
  - kv.cache: {batch: $(batch), seq_len: 4096, heads: $(heads), head_size: 128, blocks: shuffled, secondary: 0.25}
    as: cache
  - kv.select: {cache: cache, keep: 1024}
    as: kept

  - kv.bench:
      cache: cache
      selection: kept
      kernel: &columns
        file: columns.ptx
        entry: compact_columns
        grid: [$(batch), $(heads), 2]
        block: 256
    as: columns
  - kv.bench: {cache: cache, selection: kept, kernel: parallel}
    as: parallel

  - kv.reference: {cache: cache, selection: kept}
    as: want
  - kv.compact: {cache: cache, selection: kept, kernel: *columns}
  - compare: {actual: cache, expected: want}
