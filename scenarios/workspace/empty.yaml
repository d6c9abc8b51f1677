name: workspace/empty
description: A scratch and a tensor may have no bytes, and an empty tensor takes no room.
steps:
  - mem.alloc: {shape: [4, 0], dtype: fp32}
    as: nothing
  - mem.alloc: {size: 1}
    as: one_byte
  - workspace.size: {tensors: []}
    expect: {bytes: 0}
  - workspace.size: {tensors: [nothing, one_byte, nothing]}
    expect: {bytes: 256}

  - workspace.create: {batch: 1, size: 0}
    as: ws
    expect: {size: 0}
  - workspace.resize: {workspace: ws, size: 0}
    expect: {size: 0, grew: false}
  - workspace.mirror: {workspace: ws, tensors: [nothing]}
  - workspace.mirror: {workspace: ws, tensors: [one_byte]}
    error: no_memory

  - workspace.resize: {workspace: ws, size: 256}
    expect: {size: 256, grew: true}
  - workspace.mirror: {workspace: ws, tensors: [nothing, one_byte, nothing]}
    as: [before, device_byte, after]
  - assert: before.size == 0 && after.size == 0
  - compare: {actual: device_byte, expected: one_byte}
