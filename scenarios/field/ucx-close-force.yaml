name: field/ucx-close-force
description: >-
  Symptom: the last large message never arrives when the sender closes by force.
  Right: force drops it and says so. The send ends as canceled and its buffer is free
  again. The peer may have been told of the message, but cannot receive it.
matrix:
  bootstrap: [socket, listener]
env: {UCX_TLS: ^sm, UCX_RNDV_THRESH: 8k, UCX_RNDV_SCHEME: auto}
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

  - mem.alloc: {size: 4MiB}
    as: payload
  - ucx.send: {conn: out, tag: 1, buffer: payload}
    as: sending
  - ucx.probe: {conn: back, tag: 1, wait: true}
  - ucx.close: {conn: out, mode: force}
  - ucx.wait: {request: sending}
    error: canceled
  - mem.free: {buffer: payload}

  - mem.alloc: {size: 4MiB}
    proc: peer
    as: inbox
  - ucx.recv: {conn: back, tag: 1, buffer: inbox}
    timeout: 100ms
    error: [peer_lost, timeout]
