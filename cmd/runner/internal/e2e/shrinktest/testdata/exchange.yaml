name: exchange
description: Two ranks send to each other at once. The second rank's message has the tag 9.
procs:
  rank: {count: 2}
steps:
  - ucx.open:
    each: {i: [0, 1]}
    proc: rank$(i)
    as: managers
  - ucx.connect: {from: "managers[i]", to: "managers[1 - i]"}
    each: {i: [0, 1]}
    as: conns
  - each: {i: [0, 1]}
    parallel: true
    proc: rank$(i)
    steps:
      - {mem.alloc: {size: 4KiB, fill: {seed: $(i)}}, as: mine}
      - ucx.send: {conn: "conns[i]", tag: $(8 + i), buffer: mine}
      - {mem.alloc: {size: 4KiB}, as: got}
      - ucx.recv: {conn: "conns[i]", tag: $(9 - i), buffer: got}
      - compare: {actual: got, expected: {seed: $(1 - i)}}
