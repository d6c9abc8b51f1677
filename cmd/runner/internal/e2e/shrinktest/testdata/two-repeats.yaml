name: two-repeats
description: >-
  Each end of the messages has a repeat of its own, and shrink can lower only the sender's count.
  The compare's `if` reads a result, so the loops cannot be unrolled.
steps:
  - {ucx.open: {}, as: here}
  - {ucx.open: {}, as: there}
  - {ucx.connect: {from: here, to: there}, as: back}
  - {ucx.connect: {from: there, to: here}, as: out}
  - {mem.alloc: {size: 4KiB, fill: {seed: 1}}, as: sent}
  - {mem.alloc: {size: 4KiB}, as: got}
  - repeat:
      times: 3
      steps:
        - ucx.send: {conn: out, tag: 1, buffer: sent}
  - repeat:
      times: $(1 + 2)
      steps:
        - {ucx.recv: {conn: back, tag: 1, buffer: got}, as: received}
        - {compare: {actual: got, expected: sent}, if: received.length > 0}
