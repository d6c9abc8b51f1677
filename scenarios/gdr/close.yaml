name: gdr/close
description: Closing ends every pin, mapping and block that is left, and gives the memory back to its owner.
steps:
  - gdr.open:
    as: gdr
  - mem.alloc: {size: 4KiB, align: 64KiB, memory: device}
    as: page
  - gdr.pin: {gdr: gdr, buffer: page}
    as: pin
  - gdr.map: {pin: pin}
    as: window
  - gdr.alloc: {gdr: gdr, size: 4KiB}
    as: block
  - gdr.close: {gdr: gdr}

  - gdr.info: {pin: pin}
    error: stale
  - mem.read: {buffer: window, count: 1}
    error: stale
  - mem.read: {buffer: block.device, count: 1}
    error: stale
  - gdr.free: {block: block}
    error: stale
  - gdr.pin: {gdr: gdr, buffer: page}
    error: stale
  - mem.free: {buffer: page}
