name: mem/guards
description: >-
  Fills and copies reach a buffer's first and last byte and no further.
  One byte more would break a guard, and fail the mem.free.
matrix:
  memory: [host, pinned, device, managed, async, vmm]
  size: [1, 4097]
steps:
  - mem.alloc: {size: $(size), memory: $(memory), align: 1, guard: 17}
    as: target
  - mem.alloc: {size: $(size), memory: $(memory)}
    as: source
  - mem.fill: {buffer: target, fill: zero}
  - mem.copy: {from: source, to: target}
  - compare: {actual: target, expected: source}
  - mem.free: {buffer: target}
