name: workspace/layout
description: Mirrors are aligned, lie side by side within the scratch, and leave the bytes between them alone.
matrix:
  align: [128, 256, 4KiB]
steps:
  - mem.alloc: {size: 1}
    as: a
  - mem.alloc: {size: $(align + 1)}
    as: b
  - mem.alloc: {size: $(align), memory: device}
    as: c
  - workspace.size: {tensors: [a, b, c], align: $(align)}
    expect: {bytes: $(4 * align)}

  - workspace.create: {batch: 1, size: $(4 * align), align: $(align)}
    as: ws
  - mem.fill: {buffer: ws.scratch, fill: {byte: 0xEE}}
  - workspace.mirror: {workspace: ws, tensors: [a, b, c]}
    as: [device_a, device_b, device_c]
  - assert:
      - ws.scratch.address % align == 0
      - device_a.address == ws.scratch.address
      - device_b.address == ws.scratch.address + align
      - device_c.address == ws.scratch.address + 3 * align
  - compare: {actual: device_a, expected: a}
  - compare: {actual: device_b, expected: b}
  - compare: {actual: device_c, expected: c}

  - mem.view: {buffer: ws.scratch, offset: 1, size: $(align - 1)}
    as: padding
  - compare: {actual: padding, expected: {byte: 0xEE}}

  - name: each call starts again at the front
    workspace.mirror: {workspace: ws, tensors: [c]}
    as: [again]
  - assert: again.address == ws.scratch.address
  - compare: {actual: again, expected: c}
