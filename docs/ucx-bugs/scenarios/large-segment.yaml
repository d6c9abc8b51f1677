description: >-
  With shared-memory segments of 64 KiB or more, a message that fills 64 KiB of one loses bytes. Its
  receive ends well, with the length 0.
timeout: 5s
env: {UCX_TLS: "posix", UCX_MM_SEG_SIZE: "128k"}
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
  - mem.alloc: {size: 64KiB, fill: {seed: 1}}
    as: sent
  - ucx.send: {conn: out, tag: 0, buffer: sent}
  - ucx.send: {conn: out, tag: 99, value: 1}
  - ucx.accept: {manager: server, tag: 99}
    as: back
  - mem.alloc: {size: 64KiB}
    proc: peer
    as: got
  - ucx.recv: {conn: back, tag: 0, buffer: got}
    expect: {length: 65536}
  - compare: {actual: got, expected: {seed: 1}}
