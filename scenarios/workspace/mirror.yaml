name: workspace/mirror
description: Three tensors of any types fit in the size that they are said to need, and come back equal.
matrix:
  type_a: &types [bool, fp16, fp32, pointer]
  type_b: *types
  type_c: *types
  x: &lengths [10, 100]
  y: *lengths
  z: *lengths
steps:
  - mem.alloc: {shape: [$(x), $(y), $(z)], dtype: $(type_a)}
    as: a
  - mem.alloc: {shape: [$(y), $(z), $(x)], dtype: $(type_b)}
    as: b
  - mem.alloc: {shape: [$(z), $(x), $(y)], dtype: $(type_c)}
    as: c

  - workspace.size: {tensors: [a, b, c]}
    as: need
  - assert:
      - need.bytes >= a.size + b.size + c.size
      - need.bytes <= a.size + b.size + c.size + 3 * 256

  - workspace.create: {batch: 128, padded_vocab: 1024, size: $(need.bytes)}
    as: ws
  - workspace.mirror: {workspace: ws, tensors: [a, b, c]}
    as: [device_a, device_b, device_c]
  - compare: {actual: device_a, expected: a}
  - compare: {actual: device_b, expected: b}
  - compare: {actual: device_c, expected: c}
