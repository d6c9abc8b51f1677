# runner run --trust rotate.yaml
name: own/rotate
description: A kernel that reads distributed shared memory, for each cluster size. It needs compute capability 9.0.
matrix:
  size: [2, 4, 8, 16]
vars:
  bug: 0
steps:
  - cuda.load: {file: rotate.cu, defines: {BUG: $(bug)}}
    as: module
  - mem.alloc: {shape: [32], dtype: int32, memory: device, fill: {series: [0, 1]}}
    as: x
  - mem.alloc: {shape: [32], dtype: int32, memory: device}
    as: got
  - cuda.launch:
      module: module
      entry: rotate
      grid: 32
      block: 1
      cluster: $(size)
      args: [{out: got}, {in: x}]
  - compare:
      actual: got
      expected: {values: '$(map(0..31, # - # % size + (# + 1) % size))'}
