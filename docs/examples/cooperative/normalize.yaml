# runner run --trust normalize.yaml
name: own/normalize
description: A kernel with a grid-wide barrier.
vars:
  n: 100000
  blocks: 32
  bug: 0
steps:
  - cuda.load: {file: normalize.cu, defines: {BUG: $(bug)}}
    as: module
  - mem.alloc: {shape: [$(n)], dtype: int32, memory: device, fill: {series: [0, 1]}}
    as: x
  - mem.alloc: {shape: [$(n)], dtype: int32, memory: device}
    as: want
  - mem.alloc: {shape: [1], dtype: int32, memory: device, fill: zero}
    as: largest
  - mem.copy: {from: x, to: want}
  - cuda.launch: {module: module, entry: reference, grid: 1, block: 1, args: [want, {int32: $(n)}]}

  - cuda.launch:
      module: module
      entry: normalize
      grid: $(blocks)
      block: 256
      cooperative: true
      args: [x, largest, {int32: $(n)}]
  - compare: {actual: x, expected: want}
