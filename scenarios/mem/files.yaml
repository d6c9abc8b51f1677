name: mem/files
description: A file beside the scenario fills a buffer, or says what it must hold.
matrix:
  memory: [host, device]
steps:
  - mem.alloc: {shape: [2, 3], dtype: fp32, memory: $(memory), fill: {file: data/weights.npy}}
    as: weights
  - mem.read: {buffer: weights}
    expect: {values: [0.5, -1, 2, 0, 8.25, -16]}
  - compare: {actual: weights, expected: {file: data/weights.npy}}

  - mem.alloc: {size: 4, memory: $(memory), fill: {ramp: 1}}
    as: bytes
  - compare: {actual: bytes, expected: {file: data/ramp.bin}}
