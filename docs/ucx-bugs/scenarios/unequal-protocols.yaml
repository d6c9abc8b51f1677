description: >-
  With many eager rails, a process with the older protocols aborts when its peer has the newer ones.
timeout: 5s
env: {UCX_MAX_EAGER_RAILS: "64"}
procs:
  peer: {env: {UCX_PROTO_ENABLE: "n"}}
steps:
  - ucx.open: {}
    proc: peer
    as: server
  - ucx.open: {}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 8KiB, fill: {seed: 1}}
    as: sent
  - ucx.send: {conn: out, tag: 0, buffer: sent}
  - ucx.send: {conn: out, tag: 99, value: 1}
  - ucx.accept: {manager: server, tag: 99}
    as: back
  - mem.alloc: {size: 8KiB}
    proc: peer
    as: got
  - ucx.recv: {conn: back, tag: 0, buffer: got}
    expect: {length: 8192}
  - compare: {actual: got, expected: {seed: 1}}
