name: field/kv-unsorted
description: >-
  Symptom: indices straight from a top-k, unsorted, leave wrong rows, but only
  once a list is longer than 32. The serial kernel reads slots that it has
  already overwritten. Right: sort them first, or use the parallel kernel.
matrix:
  kernel: [parallel, serial]
  length: [32, 100]
vars:
  spoilt: $(kernel == "serial" && length > 32)
steps:
  - kv.cache: {seq_lens: [$(length)], heads: 1, head_size: 128}
    as: cache
  - kv.select:
      cache: cache
      indices:
        - - $(reverse(0..length - 1))
    as: kept
  - kv.reference: {cache: cache, selection: kept}
    as: want
  - kv.compact: {cache: cache, selection: kept, kernel: $(kernel)}
  - compare: {actual: cache, expected: want}
    if: not spoilt
  - compare: {actual: cache, expected: want}
    if: spoilt
    error: mismatch
