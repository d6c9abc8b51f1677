name: abandoned
description: However a peer stops answering in mid-transfer, the survivor lets go of everything and lives on.
matrix:
  bootstrap: [socket, listener]
  error_mode: [none, peer]
  signal: [kill, stop]
  close: [false, true]
env: {UCX_TLS: tcp}
procs:
  peer: {}
steps:
  - ucx.open: {bootstrap: $(bootstrap), error_mode: $(error_mode)}
    proc: peer
    as: server
  - ucx.open: {bootstrap: $(bootstrap), error_mode: $(error_mode)}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 4MiB}
    as: payload
  - ucx.send: {conn: out, tag: 2, buffer: payload}
    as: sending

  - proc.kill: {name: peer, signal: $(signal)}
  - ucx.cancel: {request: sending}
  - ucx.send: {conn: out, tag: 3, value: 1, wait: true}
    timeout: 30ms
    error: [ok, timeout, peer_lost]
  - if: close
    ucx.close: {conn: out}
    timeout: 100ms
    error: [ok, timeout]
---
name: unanswered
description: A frozen peer never answers the handshake, and the other side lives on.
matrix:
  bootstrap: [socket, listener]
  mode: [none, peer]
procs:
  peer: {}
steps:
  - ucx.open: {bootstrap: $(bootstrap), error_mode: $(mode)}
    proc: peer
    as: server
  - ucx.open: {bootstrap: $(bootstrap), error_mode: $(mode)}
    as: client
  - proc.kill: {name: peer, signal: stop}
  - ucx.connect: {from: client, to: "$(server.host):$(server.port)"}
    timeout: 100ms
    error: timeout
  - ucx.close: {manager: client}
  # If the peer went on, it would connect back to a client that has gone. UCX 1.22 then crashes in some runs.
  - proc.kill: {name: peer}
