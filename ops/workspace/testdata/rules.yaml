name: the defaults
steps:
  - {workspace.create: {batch: 2, size: 1}, as: ws}
  - assert: ws.logits.shape == [2, 1, 1, 1000] && ws.logits.dtype == "fp32"
---
name: a mirror has its tensor's type and shape, and can be mirrored where nothing overwrites it
steps:
  - {mem.alloc: {shape: [2, 3], dtype: bf16}, as: a}
  - {mem.alloc: {size: 10}, as: b}
  - {workspace.create: {batch: 1, size: 512}, as: ws}
  - {workspace.mirror: {workspace: ws, tensors: [a, b]}, as: [device_a, device_b]}
  - assert: device_a.shape == [2, 3] && device_a.dtype == "bf16" && device_a.memory == "device"

  - {workspace.mirror: {workspace: ws, tensors: [device_b, device_a]}, error: invalid}
  - compare: {actual: device_a, expected: a}
  - {workspace.mirror: {workspace: ws, tensors: [device_b]}, as: [moved]}
  - compare: {actual: moved, expected: b}
---
name: a scratch outlives the round that grew it
steps:
  - {workspace.create: {batch: 1, size: 0}, as: ws}
  - repeat:
      times: 3
      index: i
      steps:
        - {workspace.resize: {workspace: ws, size: $(256 * (i + 1))}, expect: {grew: true}}
  - {workspace.resize: {workspace: ws, size: 0}, as: now, expect: {size: 768}}
  - mem.fill: {buffer: now.scratch, fill: zero}
---
name: the device gives exactly what is asked for, and gets it all back
steps:
  - {mem.usage: , as: before}
  - {workspace.create: {batch: 2, size: 0x4000000000000}, error: no_memory}
  - repeat:
      times: 2
      steps:
        - {workspace.create: {batch: 2, size: 100, vocab: 10}, as: ws}
        - workspace.resize: {workspace: ws, size: 1001}
        - {mem.usage: , expect: {device_free: $(before.device_free - 2 * (4 + 40 + 48) - 1001)}}
  - {mem.usage: , expect: {device_free: $(before.device_free)}}
