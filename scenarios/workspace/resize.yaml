name: workspace/resize
description: Growth gives new memory, all of it usable. Any other resize keeps the scratch and its contents.
matrix:
  size: [1, 4KiB, 3MiB]
steps:
  - workspace.create: {batch: 1, size: $(size)}
    as: ws
  - mem.fill: {buffer: ws.scratch, fill: {seed: 1}}
  - mem.view: {buffer: ws.scratch, size: 1}
    as: first_byte

  - workspace.resize: {workspace: ws, size: $(size)}
    as: same
    expect: {size: $(size), grew: false}
  - assert: same.scratch.address == ws.scratch.address
  - compare: {actual: ws.scratch, expected: {seed: 1}}

  - workspace.resize: {workspace: ws, size: $(2 * size + 1)}
    as: grown
    expect: {size: $(2 * size + 1), grew: true}
  - assert: grown.scratch.size == 2 * size + 1
  - mem.fill: {buffer: grown.scratch, fill: {seed: 2}}
  - compare: {actual: grown.scratch, expected: {seed: 2}}

  - mem.read: {buffer: ws.scratch, count: 1}
    error: stale
  - mem.read: {buffer: first_byte}
    error: stale
