name: ucx/ranks
description: All ranks exchange data at once, and each gets every other's own bytes on the connection to it.
vars:
  n: 3
  ranks: $(0..n-1)
procs:
  rank: {count: $(n)}
steps:
  - ucx.require:
  - each: {i: $(ranks)}
    proc: rank$(i)
    as: at
    steps:
      - ucx.open:
        as: manager
      - mem.alloc: {size: 256KiB, fill: {seed: $(i)}}
        as: own
      - mem.alloc: {size: 256KiB}
        as: got
  - each: {i: $(ranks), j: $(ranks)}
    if: i != j
    ucx.connect: {from: "at[i].manager", to: "at[j].manager"}
    as: link
  - each: {i: $(ranks)}
    parallel: true
    steps:
      - each: {shift: $(1..n-1)}
        steps:
          - let: {to: $((i + shift) % n), from: $((i + n - shift) % n)}
          - ucx.send: {conn: "link[i][to]", tag: 1, buffer: "at[i].own"}
          - ucx.recv: {conn: "link[i][from]", tag: 1, buffer: "at[i].got"}
          - compare: {actual: "at[i].got", expected: {seed: $(from)}}
