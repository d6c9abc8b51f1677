name: field/gdr-use-after-unmap
description: >
  Symptom: a segmentation fault, or writes that land in another buffer, after a
  mapping was dropped and made again. The library does not check the address
  that it is given. Right: the old mapping and its views stay dead, the device
  keeps its bytes, and only the new mapping reaches them.
steps:
  - gdr.open:
    as: gdr
  - mem.alloc: {size: 4KiB, align: 64KiB, memory: device}
    as: page
  - gdr.pin: {gdr: gdr, buffer: page}
    as: pin
  - gdr.map: {pin: pin}
    as: old
  - mem.view: {buffer: old, offset: 64}
    as: part_of_old
  - mem.alloc: {size: 4KiB}
    as: data
  - gdr.write: {mapping: old, from: data}

  - gdr.unmap: {mapping: old}
  - gdr.info: {pin: pin}
    expect: {mapped: false, wc: false}
  - gdr.map: {pin: pin}
    as: window

  - gdr.write: {mapping: old, from: data}
    error: stale
  - gdr.read: {mapping: old, to: data}
    error: stale
  - mem.fill: {buffer: part_of_old, fill: zero}
    error: stale
  - compare: {actual: page, expected: data}
  - compare: {actual: window, expected: data}
