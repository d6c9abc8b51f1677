name: kv/head-sizes
description: Rows of every usual width, and of widths that no 16-byte vector divides.
matrix:
  kernel: [parallel, pipelined, serial]
  dtype: [fp8, bf16]
  head_size: [16, 32, 64, 80, 96, 128, 192, 256, 1, 20]
steps:
  - kv.cache: {seq_lens: [200, 90], heads: 3, head_size: $(head_size), dtype: $(dtype), blocks: shuffled}
    as: cache
  - kv.select: {cache: cache, keep: 70}
    as: kept
  - include: {file: _check.yaml, with: {cache: cache, selection: kept, kernel: $(kernel)}}
