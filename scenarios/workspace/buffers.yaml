name: workspace/buffers
description: Slots, logits, states and scratch have their shapes, are device memory, and share no byte.
steps:
  - workspace.create: {batch: 3, size: 1000, beam: 2, vocab: 50, padded_vocab: 64, dtype: fp16}
    as: ws
  - assert:
      - ws.slots.shape == [3] && ws.slots.dtype == "int32"
      - ws.logits.shape == [3, 1, 2, 64] && ws.logits.dtype == "fp16"
      - ws.states.size == 3 * 48
      - ws.scratch.size == 1000
  - each: {part: [logits, states, scratch]}
    mem.info: {buffer: ws.$(part)}
    expect: {memory: device}

  - mem.fill: {buffer: ws.slots, fill: {seed: 1}}
  - mem.fill: {buffer: ws.logits, fill: {seed: 2}}
  - mem.fill: {buffer: ws.states, fill: {seed: 3}}
  - mem.fill: {buffer: ws.scratch, fill: {seed: 4}}
  - compare: {actual: ws.scratch, expected: {seed: 4}}

  - name: growth touches the scratch alone
    workspace.resize: {workspace: ws, size: 2000}
  - compare: {actual: ws.slots, expected: {seed: 1}}
  - compare: {actual: ws.logits, expected: {seed: 2}}
  - compare: {actual: ws.states, expected: {seed: 3}}
