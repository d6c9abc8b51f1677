# runner run --trust normalize.yaml
name: own/normalize
description: A kernel with a grid-wide barrier.
vars:
  blocks: 32
  bug: 0
steps:
  - cuda.load: {file: normalize.cu, defines: {BUG: $(bug)}}
    as: module
  # In the last round of the kernel's loop, only the first thread block has work.
  - let: {n: $(513 * 256)}
  - mem.alloc: {shape: [$(n)], dtype: int32, memory: device}
    as: x
  - mem.alloc: {shape: [$(n)], dtype: int32, memory: device}
    as: want
  - mem.alloc: {shape: [1], dtype: int32, memory: device, fill: zero}
    as: largest
  - cuda.launch: {module: module, entry: count, grid: 513, block: 256, args: [{out: x}]}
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
