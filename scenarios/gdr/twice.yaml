name: gdr/twice
description: One range can be pinned twice, and both mappings are the same memory.
steps:
  - gdr.open:
    as: gdr
  - mem.alloc: {size: 64KiB, align: 64KiB, memory: device}
    as: page
  - gdr.pin: {gdr: gdr, buffer: page}
    as: first_pin
  - gdr.pin: {gdr: gdr, buffer: page}
    as: second_pin
  - gdr.map: {pin: first_pin}
    as: first
  - gdr.map: {pin: second_pin}
    as: second

  - mem.fill: {buffer: first, fill: {seed: 1}}
  - gdr.fence:
  - compare: {actual: second, expected: {seed: 1}}

  - gdr.unmap: {mapping: first}
  - gdr.unpin: {pin: first_pin}
  - mem.fill: {buffer: second, fill: {seed: 2}}
  - gdr.fence:
  - compare: {actual: page, expected: {seed: 2}}
