name: waits-for-item
description: >-
  The first item waits for the second, so the items cannot run in turn.
  The compare's `if` reads a result, so the loop cannot be unrolled.
procs:
  sender: {}
steps:
  - {ucx.open: {}, as: here}
  - {ucx.open: {}, proc: sender, as: there}
  - {ucx.connect: {from: here, to: there}, as: back}
  - {ucx.connect: {from: there, to: here}, as: out}
  - {mem.alloc: {size: 4KiB, fill: {seed: 1}}, proc: sender, as: sent}
  - each: {sends: [false, true]}
    parallel: true
    steps:
      - {ucx.send: {conn: out, tag: 1, buffer: sent}, if: sends}
      - if: not sends
        steps:
          - {mem.alloc: {size: 4KiB}, as: got}
          - {mem.alloc: {size: 4KiB, fill: {seed: 1}}, as: want}
          - {ucx.recv: {conn: back, tag: 1, buffer: got}, as: received}
          - {compare: {actual: got, expected: want}, if: received.length > 0}
