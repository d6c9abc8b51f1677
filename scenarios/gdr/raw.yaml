name: gdr/raw
description: Each call of the library in turn, from a plain allocation to a copy each way, and back.
steps:
  - gdr.open:
    as: gdr
  - mem.alloc: {size: $(4 * KiB + 64 * KiB), memory: device}
    as: raw
  - mem.view: {buffer: raw, align: 64KiB, size: 4KiB}
    as: page

  - gdr.pin: {gdr: gdr, buffer: page}
    as: pin
  - gdr.info: {pin: pin}
    expect: {va: $(page.address), mapped: false, wc: false}
  - gdr.map: {pin: pin}
    as: window
  - gdr.info: {pin: pin}
    as: state
    expect: {va: $(page.address), mapped: true}
  - assert: state.wc || state.cached || state.uncached # over PCIe, on Grace Hopper, on BlueField-3

  - mem.alloc: {size: 4KiB, fill: {ramp: 0}}
    as: sent
  - mem.alloc: {size: 4KiB}
    as: got
  - gdr.write: {mapping: window, from: sent}
  - compare: {actual: page, expected: sent} # reading back through the mapping would not show that it arrived
  - gdr.read: {mapping: window, to: got}
  - compare: {actual: got, expected: {ramp: 0}}

  - gdr.unmap: {mapping: window}
  - gdr.unpin: {pin: pin}
  - mem.free: {buffer: raw}
  - gdr.close: {gdr: gdr}
