description: >-
  An eager active message of several fragments crashes the receiver that takes it after its handler
  has returned.
timeout: 5s
env: {UCX_TLS: "posix"}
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
  - mem.alloc: {size: 16KiB, fill: {seed: 1}}
    as: sent
  - ucx.am_send: {conn: out, id: 1, buffer: sent}
  - mem.alloc: {size: 16KiB}
    proc: peer
    as: got
  - ucx.am_recv: {manager: server, id: 1, buffer: got}
    expect: {length: 16384}
  - compare: {actual: got, expected: {seed: 1}}
