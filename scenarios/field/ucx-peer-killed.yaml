name: field/ucx-peer-killed
description: >-
  Symptom: a process hangs after its peer was killed in mid-transfer. Right: with
  peer error handling its sends fail, but a receive stays posted until it is cancelled.
matrix:
  bootstrap: [socket, listener]
# Over RDMA a dead peer sends no reset. Without a listener, UCX finds out only when a keepalive times out.
env: {UCX_TLS: ^sm, UCX_RNDV_THRESH: 8k, UCX_RNDV_SCHEME: auto, UCX_KEEPALIVE_INTERVAL: 1s}
procs:
  peer: {}
steps:
  - ucx.require: {error_mode: peer, bootstrap: $(bootstrap)}
  - ucx.open: {error_mode: peer, bootstrap: $(bootstrap)}
    proc: peer
    as: server
  - ucx.open: {error_mode: peer, bootstrap: $(bootstrap)}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back

  - mem.alloc: {size: 8MiB}
    as: payload
  - ucx.send: {conn: out, tag: 1, buffer: payload}
    as: sending
  - ucx.probe: {conn: back, tag: 1, wait: true} # the transfer has begun
  - ucx.recv: {conn: out, tag: 2, wait: false}
    as: receiving

  - proc.kill: {name: peer}
  - ucx.wait: {request: sending}
    timeout: 2m # UCX_UD_TIMEOUT alone is 30 s
    error: peer_lost
  - ucx.info: {conn: out}
    expect: {failed: true}
  - ucx.send: {conn: out, tag: 3, value: 1, wait: true}
    error: peer_lost

  - ucx.test: {request: receiving}
    expect: {done: false}
  - ucx.cancel: {request: receiving}
  - ucx.wait: {request: receiving}
    error: canceled
  - ucx.close: {conn: out}
