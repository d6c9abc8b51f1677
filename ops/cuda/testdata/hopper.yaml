name: clusters
description: A cluster has the size that the step gives, or else the kernel's own.
steps:
  - {cuda.load: {file: barriers.cu}, as: m}
  - {mem.alloc: {shape: [3], dtype: int32, memory: device}, as: got}
  - cuda.launch: {module: m, entry: cluster_size, grid: [4, 3, 2], block: 1, cluster: [2, 1, 2], args: [{out: got}]}
  - compare: {actual: got, expected: {values: [2, 1, 2]}}
  - cuda.launch: {module: m, entry: fixed, grid: [4, 3], block: 1, args: [got]}
  - compare: {actual: got, expected: {values: [6, 1, 2]}}
  - {cuda.launch: {module: m, entry: fixed, grid: 4, block: 1, args: [got]}, error: invalid}
  - {cuda.launch: {module: m, entry: fixed, grid: 4, block: 1, cluster: 2, args: [got]}, error: invalid}
  - {mem.alloc: {shape: [1], dtype: int32, memory: device, fill: zero}, as: arrived}
  - cuda.launch: {module: m, entry: all_arrive, grid: 4, block: 1, cluster: 2, args: [arrived, got]}
  - compare: {actual: got, expected: {values: [4, 1, 2]}}
---
name: tensor-maps
description: Each key of a tensor map has its effect on a tile in shared memory.
steps:
  - {cuda.load: {file: tile.cu}, as: m}
  - {mem.alloc: {shape: [8, 8], dtype: fp32, memory: device, fill: {values: $(0..63)}}, as: x}
  - {mem.alloc: {shape: [8], dtype: fp32, memory: device}, as: got}
  - each:
      try:
        - {dim: [8, 8], stride: 32, box: [4, 2], step: 1, at: [4, 1], want: [12, 13, 14, 15, 20, 21, 22, 23]}
        - {dim: [8, 8], stride: 32, box: [4, 4], step: 2, at: [0, 0], want: [0, 1, 2, 3, 16, 17, 18, 19]}
        - {dim: [3, 5], stride: 48, box: [4, 2], step: 1, at: [0, 1], want: [12, 13, 14, 0, 24, 25, 26, 0]}
    steps:
      - cuda.launch:
          module: m
          entry: load_tile
          grid: 1
          block: 1
          args:
            - struct:
                - tensor_map:
                    in: x
                    global_dim: $(try.dim)
                    global_strides: [$(try.stride)]
                    box_dim: $(try.box)
                    element_strides: [1, $(try.step)]
                    l2_promotion: 128B
                - int32: $(try.at[0])
                - int32: $(try.at[1])
              align: 128
            - out: got
            - int32: 32
      - compare: {actual: got, expected: {values: $(try.want)}}

  - {mem.alloc: {shape: [64], dtype: fp32, memory: device}, as: all}
  - cuda.launch:
      module: m
      entry: load_tile
      grid: 1
      block: 1
      args:
        - struct: [{tensor_map: {in: x, box_dim: [8, 8], swizzle: 32B}}, {int32: 0}, {int32: 0}]
          align: 128
        - out: all
        - int32: 256
  # In every second 128 bytes, neighbouring chunks of 16 bytes change places.
  - compare: {actual: all, expected: {values: '$(map(0..63, # < 32 ? # : # % 8 < 4 ? # + 4 : # - 4))'}}

  - cuda.launch:
      module: m
      entry: load_tile
      grid: 1
      block: 1
      args:
        - struct: [{tensor_map: {in: x, box_dim: [8, 1], oob_fill: nan}}, {int32: 0}, {int32: 8}]
          align: 128
        - out: got
        - int32: 32
  - {mem.alloc: {shape: [1], dtype: int32, memory: device, fill: zero}, as: nans}
  - cuda.launch: {module: m, entry: count_nans, grid: 1, block: 8, args: [nans, {in: got}]}
  - compare: {actual: nans, expected: {values: [8]}}
