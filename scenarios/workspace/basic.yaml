name: workspace/basic
description: A workspace has the size asked for and a slot for each batch entry, and it only ever grows.
matrix:
  batch: {from: 1, to: 8192, factor: 2}
  size: {from: 1, to: 256MiB, factor: 4}
steps:
  - workspace.create: {batch: $(batch), size: $(size), beam: 1, vocab: 1000, padded_vocab: 1024, dtype: fp32}
    as: ws
    expect: {size: $(size)}
  - assert:
      - ws.scratch.size == size
      - ws.slots.count == batch
  - mem.info: {buffer: ws.slots}
    expect: {memory: device}

  - workspace.resize:
      workspace: ws
      size: $(div(size, 2))
    expect: {size: $(size), grew: false}
  - workspace.resize: {workspace: ws, size: $(size * 2)}
    expect: {size: $(size * 2), grew: true}
