name: mem/fills
description: A fill gives the same bytes in every memory, whatever its length and alignment.
matrix:
  memory: [host, pinned, device, managed, async, vmm]
  size: [0, 1, 4099, 1MiB]
steps:
  - mem.alloc: {size: $(size), fill: {seed: 7}}
    as: want
  - mem.alloc: {size: $(size), memory: $(memory), fill: {seed: 7}}
    as: whole
  - compare: {actual: whole, expected: want}
  - compare: {actual: whole, expected: {seed: 7}}

  # Three bytes of guard, and no alignment, put this one at an odd address.
  - mem.alloc: {size: $(size), memory: $(memory), align: 1, guard: 3, fill: {seed: 7}}
    as: odd
  - assert: odd.address % 2 == 1
  - compare: {actual: odd, expected: want}

  - mem.fill: {buffer: odd, fill: {ramp: 250}}
  - mem.fill: {buffer: want, fill: {ramp: 250}}
  - compare: {actual: odd, expected: want}
  - mem.fill: {buffer: odd, fill: zero}
  - compare: {actual: odd, expected: {byte: 0}}
---
name: mem/known-bytes
description: What each fill means, byte by byte. These never change.
matrix:
  memory: [host, device]
steps:
  - mem.alloc: {size: 8, memory: $(memory), fill: {seed: 1}}
    as: bytes
  - mem.read: {buffer: bytes}
    expect: {values: [70, 79, 245, 166, 133, 161, 40, 71]}
  - mem.fill: {buffer: bytes, fill: {ramp: 253}}
  - mem.read: {buffer: bytes}
    expect: {values: [253, 254, 255, 0, 1, 2, 3, 4]}
  - mem.fill: {buffer: bytes, fill: {byte: 0xff}}
  - mem.fill: {buffer: bytes, fill: none}
  - mem.read: {buffer: bytes, dtype: int32}
    expect: {values: [-1, -1]}
---
name: mem/random
description: The default fill is new for every buffer and round, so a copy that never happened shows.
matrix:
  memory: [host, device]
steps:
  - mem.alloc: {size: 64, memory: $(memory)}
    as: previous
  - repeat:
      times: 3
      steps:
        - mem.alloc: {size: 64, memory: $(memory)}
          as: fresh
        - compare: {actual: fresh, expected: previous}
          error: mismatch
        - mem.copy: {from: fresh, to: previous}
