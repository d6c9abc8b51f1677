name: gdr/sizes
description: An empty range cannot be pinned, nor more allocated than the device has.
steps:
  - gdr.open:
    as: gdr
  - mem.alloc: {size: 0, memory: device}
    as: nothing
  - gdr.pin: {gdr: gdr, buffer: nothing}
    error: invalid
  - gdr.alloc: {gdr: gdr, size: 0}
    error: invalid
  - gdr.alloc: {gdr: gdr, size: 0x7fffffffffffffff}
    error: no_memory
