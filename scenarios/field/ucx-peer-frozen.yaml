name: field/ucx-peer-frozen
description: >-
  Symptom: a transfer stalls with no error while the peer is stopped, as under a
  debugger. Right: a frozen peer is not a failed one. The transfer waits, and ends whole.
env: {UCX_TLS: ^sm, UCX_RNDV_THRESH: 8k, UCX_RNDV_SCHEME: auto}
procs:
  peer: {}
steps:
  - ucx.require: {error_mode: peer}
  - ucx.open: {error_mode: peer}
    proc: peer
    as: server
  - ucx.open: {error_mode: peer}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back

  - mem.alloc: {size: 8MiB}
    as: sent
  - mem.alloc: {size: 8MiB}
    proc: peer
    as: got
  - ucx.recv: {conn: back, tag: 1, buffer: got, wait: false}
    as: receiving

  # A large message needs its receiver's progress on every transport, RDMA too.
  - proc.kill: {name: peer, signal: stop}
  - ucx.send: {conn: out, tag: 1, buffer: sent}
    as: sending
  - ucx.wait: {request: sending}
    timeout: 100ms
    error: timeout
  - ucx.info: {conn: out}
    expect: {failed: false}

  - proc.kill: {name: peer, signal: cont}
  - ucx.wait: {request: sending}
  - ucx.wait: {request: receiving}
  - compare: {actual: got, expected: sent}
