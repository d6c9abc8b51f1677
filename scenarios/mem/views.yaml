name: mem/views
description: A view shares its buffer's bytes, and ends with it.
matrix:
  memory: [host, device]
steps:
  - mem.alloc: {shape: [2, 3], dtype: int32, memory: $(memory), fill: {values: [1, 2, 3, 4, 5, 6]}}
    as: table
  - mem.view: {buffer: table, offset: 8, size: 8}
    as: middle
    expect: {dtype: int32, shape: [2], address: $(table.address + 8)}
  - mem.fill: {buffer: middle, fill: zero}
  - mem.read: {buffer: table}
    expect: {values: [1, 2, 0, 0, 5, 6]}
  - mem.view: {buffer: middle, offset: 1}
    name: part of an element is plain bytes
    as: inner
    expect: {dtype: uint8, size: 7}

  - mem.view: {buffer: table, offset: 20, size: 5}
    error: invalid
  - mem.free: {buffer: table}
  - mem.read: {buffer: inner}
    error: stale
---
name: mem/alignment
description: Both an allocation and a view can start on a boundary of your choice.
matrix:
  memory: [host, device]
  align: [16, 4KiB, 2MiB]
  guard: [0, 100]
steps:
  - mem.alloc: {size: $(2 * align), memory: $(memory), align: $(align), guard: $(guard)}
    as: whole
  - assert: whole.address % align == 0
  - mem.view: {buffer: whole, offset: 1}
    as: odd
  - mem.view: {buffer: odd, align: $(align), offset: 3}
    expect: {address: $(whole.address + align + 3), size: $(align - 3)}
