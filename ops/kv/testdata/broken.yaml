# runner run --trust -j 1 broken.yaml
name: kernel/faults
description: A kernel that faults fails its own case.
requires: [cuda]
xfail: {reason: the kernel is broken on purpose, error: device_fault}
steps:
  - kv.cache: {seq_lens: [100], heads: 2, head_size: 64}
    as: cache
  - kv.select: {cache: cache, keep: 40}
    as: kept
  - kv.compact:
      cache: cache
      selection: kept
      kernel: {file: broken.ptx, entry: faults, grid: 1, block: 1}
---
name: kernel/never-ends
description: A kernel that never ends fails its own case.
requires: [cuda]
xfail: {reason: the kernel is broken on purpose, error: timeout}
steps:
  - kv.cache: {seq_lens: [100], heads: 2, head_size: 64}
    as: cache
  - kv.select: {cache: cache, keep: 40}
    as: kept
  - kv.compact:
      cache: cache
      selection: kept
      kernel: {file: broken.ptx, entry: never_ends, grid: 1, block: 1}
    timeout: 2s
---
name: kernel/does-nothing
description: A wrong kernel gets no time.
requires: [cuda]
xfail: {reason: the kernel is broken on purpose, error: mismatch}
steps:
  - kv.cache: {seq_lens: [100], heads: 2, head_size: 64}
    as: cache
  - kv.select: {cache: cache, keep: 40}
    as: kept
  - kv.bench:
      cache: cache
      selection: kept
      kernel: {file: broken.ptx, entry: does_nothing, grid: 1, block: 1}
---
name: kernel/writes-past-the-pool
description: The guard behind the pool shows a stray byte.
requires: [cuda]
xfail: {reason: the kernel is broken on purpose, error: mismatch}
steps:
  - kv.cache: {seq_lens: [100], heads: 2, head_size: 64}
    as: cache
  - kv.select: {cache: cache, keep: 40}
    as: kept
  - kv.compact:
      cache: cache
      selection: kept
      kernel: {file: broken.ptx, entry: writes_past_the_pool, grid: 1, block: 1}
---
name: kernel/afterwards
description: The case after the broken ones has a working GPU.
requires: [cuda]
steps:
  - kv.cache: {seq_lens: [100], heads: 2, head_size: 64}
    as: cache
  - kv.select: {cache: cache, keep: 40}
    as: kept
  - kv.reference: {cache: cache, selection: kept}
    as: want
  - kv.compact: {cache: cache, selection: kept}
  - compare: {actual: cache, expected: want}
