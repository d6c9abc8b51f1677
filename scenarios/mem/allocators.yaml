name: mem/allocators
description: The driver knows each memory for what it is, and a refusal leaves it usable.
matrix:
  memory: [host, pinned, device, managed, async, vmm]
steps:
  - mem.alloc: {size: $(2 ** 50), memory: $(memory)}
    error: no_memory
  - mem.alloc: {size: 4KiB, memory: $(memory)}
    as: small
  - mem.info: {buffer: small}
    expect: {memory: $(memory)}

  - mem.view: {buffer: small, size: 1KiB}
    as: part
  - mem.copy: {from: small, to: part}
    error: invalid
  - mem.free: {buffer: part}
    name: only what was allocated can be freed
    error: invalid
  - mem.free: {buffer: small}
  - mem.free: {buffer: small}
    error: stale
---
name: mem/usage
description: Memory use rises with an allocation, and is level again once that is released.
vars:
  size: 64MiB
steps:
  - mem.usage:
    as: before
  - repeat:
      times: 2
      steps:
        - mem.alloc: {size: $(size)}
        - mem.usage:
          as: during
        - assert: during.host_used - before.host_used > size / 2
  - mem.usage:
    as: after
  - assert: after.host_used - before.host_used < size / 2
