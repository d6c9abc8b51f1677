# runner run --trust gather.yaml
name: own/gather
description: A kernel that gathers a cache's pages by TMA. It needs compute capability 9.0.
matrix:
  swizzle: [0, 128B]
vars:
  pages: [5, 0, 7, 2]
  bug: 0
steps:
  - cuda.load: {file: gather.cu, defines: {TOKENS: 16, ROW: 64, BUG: $(bug)}}
    as: module
  - mem.alloc: {shape: [128, 64], dtype: bf16, memory: device}
    as: pool
  - mem.alloc: {shape: [4], dtype: int32, memory: device, fill: {values: $(pages)}}
    as: table
  - mem.alloc: {shape: [64, 64], dtype: bf16, memory: device}
    as: got
  - mem.alloc: {shape: [64, 64], dtype: bf16, memory: device}
    as: want
  - each: {i: [0, 1, 2, 3]}
    steps:
      - {mem.view: {buffer: pool, offset: "$(pages[i] * 2048)", size: 2048}, as: page}
      - {mem.view: {buffer: want, offset: $(i * 2048), size: 2048}, as: place}
      - mem.copy: {from: page, to: place}

  - cuda.launch:
      module: module
      entry: gather
      grid: 4
      block: 1
      args:
        - tensor_map: {out: got, box_dim: [64, 16], swizzle: $(swizzle)}
        - tensor_map: {in: pool, box_dim: [64, 16], swizzle: $(swizzle)}
        - in: table
  - compare: {actual: got, expected: want}

  - cuda.bench:
      module: module
      entry: gather_from_memory
      grid: 4
      block: 1
      args:
        - pointer_to:
            - tensor_map: {out: got, box_dim: [64, 16], swizzle: $(swizzle)}
            - tensor_map: {in: pool, box_dim: [64, 16], swizzle: $(swizzle)}
        - in: table
  - compare: {actual: got, expected: want}
