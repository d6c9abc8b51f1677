description: >-
  A process whose TCP receive segments are larger than its peer's sends more than the peer has room
  for. The peer crashes, at once or later, in most runs.
timeout: 5s
env: {UCX_ZCOPY_THRESH: "259"}
procs:
  main: {env: {UCX_TCP_RX_SEG_SIZE: "256k"}}
  peer: {}
steps:
  - ucx.open: {error_mode: peer}
    proc: peer
    as: server
  - ucx.open: {error_mode: peer}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 128KiB, fill: {seed: 1}}
    as: sent
  - ucx.send: {conn: out, tag: 0, buffer: sent}
  - ucx.send: {conn: out, tag: 99, value: 1}
  - ucx.accept: {manager: server, tag: 99}
    as: back
  - mem.alloc: {size: 128KiB}
    proc: peer
    as: got
  - ucx.recv: {conn: back, tag: 0, buffer: got}
    expect: {length: 131072}
  - compare: {actual: got, expected: {seed: 1}}
