name: kv/dtypes
description: Compaction moves bytes, so it is exact in every dtype.
matrix:
  kernel: [parallel, pipelined, serial]
  dtype: [bool, int8, uint8, int32, int64, uint64, fp8_e4m3, fp8_e5m2, fp16, bf16, fp32, fp64, pointer]
steps:
  - kv.cache: {seq_lens: [200, 90], heads: 2, head_size: 64, dtype: $(dtype), blocks: shuffled}
    as: cache
  - kv.select: {cache: cache, keep: 70}
    as: kept
  - include: {file: _check.yaml, with: {cache: cache, selection: kept, kernel: $(kernel)}}
