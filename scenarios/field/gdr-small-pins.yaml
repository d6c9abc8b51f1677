name: field/gdr-small-pins
description: >
  Symptom: a segmentation fault in a write to one small buffer, after another
  was unpinned; or EINVAL from a pin of a few bytes. Before 2.4, gdrdrv gives
  pins under 4 KiB one handle. Before 2.4.2 it passes their length on unrounded,
  and NVIDIA's open driver 555 refuses it. Right: round a pin's end up to a page.
matrix:
  size: [40, 4095, 4KiB]
steps:
  - gdr.open:
    as: gdr
  - gdr.alloc: {gdr: gdr, size: $(size)}
    as: freed
  - gdr.alloc: {gdr: gdr, size: $(size)}
    as: kept
  - gdr.free: {block: freed}

  - mem.alloc: {size: $(size)}
    as: data
  - gdr.write: {mapping: kept.mapping, from: data}
  - compare: {actual: kept.device, expected: data}
