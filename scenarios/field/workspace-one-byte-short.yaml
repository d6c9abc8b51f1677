name: field/workspace-one-byte-short
description: >
  Symptom: a workspace sized by hand works for some batches, and for others
  corrupts whatever lies behind it. Right: every tensor counts with its padding,
  the last one too, and a scratch that is one byte short refuses them all
  before it copies any.
steps:
  - mem.alloc: {shape: [100], dtype: fp32}
    as: temperature
  - mem.alloc: {shape: [100], dtype: bool}
    as: finished
  - workspace.size: {tensors: [temperature, finished]}
    as: need
    expect: {bytes: 768} # and not 400 + 100

  - workspace.create: {batch: 100, size: $(need.bytes - 1)}
    as: ws
  - mem.fill: {buffer: ws.scratch, fill: {seed: 1}}
  - workspace.mirror: {workspace: ws, tensors: [temperature, finished]}
    error: no_memory
  - compare: {actual: ws.scratch, expected: {seed: 1}}

  - workspace.resize: {workspace: ws, size: $(need.bytes)}
    expect: {grew: true}
  - workspace.mirror: {workspace: ws, tensors: [temperature, finished]}
    as: [device_temperature, device_finished]
  - compare: {actual: device_temperature, expected: temperature}
  - compare: {actual: device_finished, expected: finished}
