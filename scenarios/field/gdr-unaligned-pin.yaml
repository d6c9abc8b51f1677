name: field/gdr-unaligned-pin
description: >
  Symptom: the pin succeeds and the map fails with EINVAL, for some allocations
  only. The allocator promises 256 bytes of alignment, and the driver widens a
  pin to whole pages but maps only one that starts on a page. Right: allocate a
  page more than you need, and pin from the first page boundary.
steps:
  - gdr.open:
    as: gdr
  - mem.alloc: {size: 192KiB, memory: device}
    as: raw

  - mem.view: {buffer: raw, align: 64KiB, offset: 256, size: 64KiB}
    as: unaligned
  - gdr.pin: {gdr: gdr, buffer: unaligned}
    as: widened
  - gdr.info: {pin: widened}
    as: range
  - assert:
      - range.va == unaligned.address - 256
      - range.size == 64 * KiB + range.page_size
  - gdr.map: {pin: widened}
    error: invalid
  - gdr.info: {pin: widened}
    expect: {mapped: false}
  - gdr.unpin: {pin: widened}

  - mem.view: {buffer: raw, align: 64KiB, size: 64KiB}
    as: aligned
  - gdr.pin: {gdr: gdr, buffer: aligned}
    as: pin
  - gdr.map: {pin: pin}
    as: window
  - mem.fill: {buffer: window, fill: {seed: 1}}
  - gdr.fence:
  - compare: {actual: aligned, expected: {seed: 1}}
