name: forced/freed
description: >-
  Over TCP the target itself copies a put, so one into memory that it has freed
  kills it, and the writer sees only that its peer has gone. It needs --trust.
xfail: {error: crash, reason: the target writes into freed memory}
env: {UCX_TLS: ^sm, UCX_NET_DEVICES: lo}
procs:
  target: {}
steps:
  - ucx.require: {error_mode: peer}
  - ucx.open: {error_mode: peer}
    proc: target
    as: server
  - mem.alloc: {size: 64MiB, fill: none}
    proc: target
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
  - ucx.open: {error_mode: peer}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 8}
    as: sent

  - mem.free: {buffer: there, force: true}
  - ucx.put: {conn: out, local: sent, remote: region, pieces: [{local: 0, remote: 32MiB, size: 8}]}
  - ucx.flush: {conn: out}
