name: gdr/partial
description: A copy through a view of a mapping moves those bytes and no others, at any alignment.
matrix:
  offset: [1, 64, 65533] # the last crosses into the second page
  size: [7, 4099]
steps:
  - gdr.open:
    as: gdr
  - gdr.alloc: {gdr: gdr, size: 128KiB}
    as: block
  - mem.view: {buffer: block.mapping, offset: $(offset), size: $(size)}
    as: window
  - mem.alloc: {size: $(size)}
    as: sent

  # The same change, made to a copy on the host.
  - mem.alloc: {size: 128KiB}
    as: model
  - mem.copy: {from: model, to: block.device}
  - mem.view: {buffer: model, offset: $(offset), size: $(size)}
    as: model_window
  - mem.copy: {from: sent, to: model_window}

  - gdr.write: {mapping: window, from: sent}
  - compare: {actual: block.device, expected: model}

  - mem.alloc: {size: $(size)}
    as: got
  - gdr.read: {mapping: window, to: got}
  - compare: {actual: got, expected: sent}
