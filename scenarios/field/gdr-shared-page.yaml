name: field/gdr-shared-page
description: >
  Symptom: of two small buffers, the first maps and the second does not, or
  writes meant for the second land in the first. They lie in one GPU page, so
  both pins stand for the same address. Right: map the page once, and reach each
  buffer at its offset.
steps:
  - gdr.open:
    as: gdr
  # An allocator may put two small buffers anywhere; views put them in one page for certain.
  - mem.alloc: {size: 1KiB, align: 64KiB, memory: device}
    as: page
  - mem.view: {buffer: page, size: 512}
    as: a
  - mem.view: {buffer: page, offset: 512}
    as: b

  - gdr.pin: {gdr: gdr, buffer: a}
    as: pin_a
  - gdr.pin: {gdr: gdr, buffer: b}
    as: pin_b
  - gdr.info: {pin: pin_a}
    expect: {va: $(a.address)}
  - gdr.info: {pin: pin_b}
    expect: {va: $(a.address)}
  - gdr.map: {pin: pin_b}
    error: invalid
  - gdr.unpin: {pin: pin_a}
  - gdr.unpin: {pin: pin_b}

  - gdr.pin: {gdr: gdr, buffer: page}
    as: pin
  - gdr.map: {pin: pin}
    as: window
  - mem.view: {buffer: window, offset: $(b.address - page.address)}
    as: window_b
  - mem.alloc: {size: 512}
    as: data
  - mem.fill: {buffer: a, fill: {seed: 1}}
  - gdr.write: {mapping: window_b, from: data}
  - compare: {actual: b, expected: data}
  - compare: {actual: a, expected: {seed: 1}}
