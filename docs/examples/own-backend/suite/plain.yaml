description: This one runs without being asked for, and without gzip.
steps:
  - mem.alloc: {size: 1KiB, fill: zero}
    as: zeros
  - compare: {actual: zeros, expected: zero}
