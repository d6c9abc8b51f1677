description: >-
  A process that allows TCP no iov entries crashes when it receives from a peer that has the default.
timeout: 5s
env: {UCX_TLS: "tcp,self"}
procs:
  main: {env: {UCX_TCP_MAX_IOV: "0"}}
  peer: {}
steps:
  - ucx.open: {}
    proc: peer
    as: server
  - ucx.open: {}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 99, value: 1}
  - ucx.accept: {manager: server, tag: 99}
    as: back
  - mem.alloc: {size: 1KiB, fill: {seed: 1}}
    proc: peer
    as: sent
  - ucx.send: {conn: back, tag: 0, buffer: sent}
  - mem.alloc: {size: 8246, fill: {seed: 2}}
    proc: peer
    as: sent2
  - mem.view: {buffer: sent2, size: 4123}
    as: part
  - mem.view: {buffer: sent2, offset: 4123, size: 4123}
    as: part2
  - ucx.send: {conn: back, tag: 0, buffers: [part, part2]}
  - mem.alloc: {size: 1KiB}
    as: got
  - ucx.recv: {conn: out, tag: 0, buffer: got}
    expect: {length: 1024}
  - compare: {actual: got, expected: {seed: 1}}
  - mem.alloc: {size: 8246}
    as: got2
  - ucx.recv: {conn: out, tag: 0, buffer: got2}
    expect: {length: 8246}
  - compare: {actual: got2, expected: {seed: 2}}
