name: ucx/active
description: >-
  Active messages, eager and rendezvous, go to the receive with their id, whether
  that is posted before they come or after. One that is too long is truncated.
matrix:
  memory: [host, device]
  size: [100, 1MiB]
procs:
  peer: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: peer
    as: server
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: $(size), memory: $(memory)}
    as: sent
  - each: {i: [0, 1]}
    mem.alloc: {size: $(size), memory: $(memory)}
    proc: peer
    as: got

  - ucx.am_recv: {manager: server, id: 1, buffer: "got[0]", wait: false}
    as: early
  - ucx.am_send: {conn: out, id: 2, buffer: sent}
  - ucx.am_send: {conn: out, id: 1, buffer: sent, wait: true}
  - ucx.am_send: {conn: out, id: 65535, value: 0xffffffffffffffff}
  - ucx.am_recv: {manager: server, id: 65535}
    expect: {value: 0xffffffffffffffff, length: 8}
  - ucx.am_recv: {manager: server, id: 2, buffer: "got[1]"}
    expect: {length: $(size), tag: 2}
  - ucx.wait: {request: early}
    expect: {length: $(size), tag: 1}
  - each: {buffer: $(got)}
    compare: {actual: buffer, expected: sent}

  - ucx.am_send: {conn: out, id: 3, buffer: sent}
  - ucx.am_recv: {manager: server, id: 3}
    error: truncated
