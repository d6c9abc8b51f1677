name: gdr/both-ways
description: >
  What goes in through the mapping is checked on the device, and the other way
  round, with bytes that never repeat and are new in every round.
matrix:
  size: [1, 63, 4KiB, 65537, 2MiB]
steps:
  - gdr.open:
    as: gdr
  - gdr.alloc: {gdr: gdr, size: $(size)}
    as: block
  - mem.alloc: {size: $(size)}
    as: data

  - repeat:
      times: 3
      steps:
        - mem.fill: {buffer: data, fill: random}
        - gdr.write: {mapping: block.mapping, from: data}
        - compare: {actual: block.device, expected: data}

        - mem.fill: {buffer: block.device, fill: random}
        - gdr.read: {mapping: block.mapping, to: data}
        - compare: {actual: data, expected: block.device}

        - mem.fill: {buffer: block.device, fill: random}
        - name: plain loads see the device's bytes too
          compare: {actual: block.mapping, expected: block.device}
