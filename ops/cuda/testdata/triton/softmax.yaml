# runner run --trust softmax.yaml
name: own/softmax
description: A Triton kernel against NumPy.
matrix:
  columns: [1, 200, 256]
vars:
  rows: 1000
  ptx: softmax.ptx
steps:
  - cuda.load: {file: $(ptx)}
    as: module
  - mem.alloc: {shape: [$(rows), $(columns)], dtype: fp32, memory: device, fill: {normal: [0, 2]}}
    as: x
  - mem.alloc: {shape: [$(rows), $(columns)], dtype: fp32, memory: device}
    as: got
  # softmax.py prints block and shared. The last two parameters are for scratch memory, which this kernel does not use.
  - cuda.launch:
      module: module
      entry: softmax
      grid: $(rows)
      block: 128
      shared: 16
      args: [{out: got}, {in: x}, {int32: $(columns)}, {pointer: 0}, {pointer: 0}]

  - proc.file: {name: x.npy}
    as: input
  - proc.file: {name: want.npy}
    as: output
  - mem.save: {buffer: x, file: $(input.path)}
  - proc.run: {command: [python3, reference.py, $(input.path), $(output.path)]}
  - compare: {actual: got, expected: {file: $(output.path)}, rtol: 1e-5}
