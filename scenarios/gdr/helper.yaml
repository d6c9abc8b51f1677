name: gdr/helper
description: Plain stores through a block's mapping are on the device after a fence.
steps:
  - gdr.open:
    as: gdr
  - gdr.alloc: {gdr: gdr, size: 4KiB}
    as: block

  - mem.fill: {buffer: block.mapping, fill: {ramp: 1}}
  - gdr.fence:
  - compare: {actual: block.device, expected: {ramp: 1}}

  - gdr.free: {block: block}
  - gdr.close: {gdr: gdr}
