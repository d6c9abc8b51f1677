description: >-
  When its own wire-up message does not fit a segment, UCX logs that, fails nothing, and never
  delivers.
timeout: 5s
env: {UCX_MM_SEG_SIZE: "65"}
procs:
  peer: {}
steps:
  - ucx.open: {}
    proc: peer
    as: server
  - ucx.open: {}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 4KiB, fill: {seed: 1}}
    as: sent
  - ucx.send: {conn: out, tag: 0, buffer: sent}
  - ucx.send: {conn: out, tag: 99, value: 1}
  - ucx.accept: {manager: server, tag: 99}
    as: back
  - mem.alloc: {size: 4KiB}
    proc: peer
    as: got
  - ucx.recv: {conn: back, tag: 0, buffer: got}
    expect: {length: 4096}
  - compare: {actual: got, expected: {seed: 1}}
