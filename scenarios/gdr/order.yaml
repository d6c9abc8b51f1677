name: gdr/order
description: Nothing can be taken from under a mapping, and nothing can be ended twice.
steps:
  - gdr.open:
    as: gdr
  - mem.alloc: {size: 4KiB, align: 64KiB, memory: device}
    as: page
  - gdr.pin: {gdr: gdr, buffer: page}
    as: pin
  - gdr.map: {pin: pin}
    as: window

  - gdr.map: {pin: pin}
    error: busy
  - gdr.unpin: {pin: pin}
    error: busy
  - mem.free: {buffer: page}
    error: busy

  - gdr.unmap: {mapping: window}
  - gdr.unmap: {mapping: window}
    error: stale
  - mem.free: {buffer: page}
    error: busy

  - gdr.unpin: {pin: pin}
  - gdr.unpin: {pin: pin}
    error: stale
  - gdr.map: {pin: pin}
    error: stale
  - mem.free: {buffer: page}
