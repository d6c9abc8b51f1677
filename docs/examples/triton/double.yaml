# runner run --trust double.yaml
name: own/double
description: The PTX of a Triton kernel that needs scratch memory. It runs on compute capability 9.0.
vars:
  programs: 4
steps:
  - cuda.load: {file: double.ptx}
    as: module
  - mem.alloc: {shape: [$(8 * programs), 32], dtype: fp32, memory: device, fill: {series: [0, 1]}}
    as: x
  # double.py prints these numbers. Each program needs global_scratch_size bytes.
  - mem.alloc: {size: $(programs * 128), align: 128, memory: device}
    as: scratch
  - cuda.launch:
      module: module
      entry: double
      grid: $(programs)
      block: 128
      shared: 1032
      args: [x, {int32: $(8 * programs)}, {out: scratch}, {pointer: 0}]
  - compare: {actual: x, expected: {series: [0, 2]}}
