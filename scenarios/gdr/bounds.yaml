name: gdr/bounds
description: A copy that does not fit, or whose other end is on the device, is refused and moves nothing.
steps:
  - gdr.open:
    as: gdr
  - gdr.alloc: {gdr: gdr, size: 1000}
    as: block
  - mem.fill: {buffer: block.device, fill: {seed: 1}}

  - mem.alloc: {size: 1001, fill: {seed: 2}}
    as: too_long
  - gdr.write: {mapping: block.mapping, from: too_long}
    error: invalid
  - gdr.read: {mapping: block.mapping, to: too_long}
    error: invalid

  - mem.alloc: {size: 1000, memory: device}
    as: on_device
  - gdr.write: {mapping: block.mapping, from: on_device}
    error: invalid
  - gdr.read: {mapping: block.mapping, to: on_device}
    error: invalid

  - compare: {actual: block.device, expected: {seed: 1}}
  - compare: {actual: too_long, expected: {seed: 2}}
