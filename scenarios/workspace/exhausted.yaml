name: workspace/exhausted
description: A growth that the device cannot give leaves a workspace with no scratch, which can grow again.
vars:
  petabyte: $(1024 * 1024 * GiB)
steps:
  - workspace.create: {batch: 1, size: $(petabyte)}
    error: no_memory

  - workspace.create: {batch: 1, size: 4KiB}
    as: ws
  - workspace.resize: {workspace: ws, size: $(petabyte)}
    error: no_memory
  - mem.read: {buffer: ws.scratch, count: 1}
    error: stale

  - workspace.resize: {workspace: ws, size: 1KiB}
    as: again
    expect: {size: 1KiB, grew: true}
  - mem.fill: {buffer: again.scratch, fill: {seed: 1}}
  - compare: {actual: again.scratch, expected: {seed: 1}}
