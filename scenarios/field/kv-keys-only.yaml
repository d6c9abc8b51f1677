name: field/kv-keys-only
description: >-
  Symptom: with a cache that has no V plane, a kernel takes the next sequence's
  blocks for V and corrupts them. Right: it moves K alone.
matrix:
  kernel: [parallel, serial]
steps:
  - kv.cache: {seq_lens: [300, 200, 260], heads: 2, head_size: 128, planes: 1, blocks: shuffled}
    as: cache
  - kv.row: {cache: cache, seq: 0, head: 0, token: 0, plane: v}
    error: invalid
  - kv.select: {cache: cache, keep: 100}
    as: kept
  - kv.reference: {cache: cache, selection: kept}
    as: want
  - kv.compact: {cache: cache, selection: kept, kernel: $(kernel)}
  - compare: {actual: cache, expected: want}
