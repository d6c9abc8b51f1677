name: field/ucx-late-receiver
description: >-
  Symptom: code that waits for each send works in tests, and deadlocks on real sizes.
  Right: a small send ends at once, but a large one only when the peer receives it.
matrix:
  tls: [all, tcp]
env: {UCX_TLS: $(tls), UCX_RNDV_THRESH: 8k, UCX_RNDV_SCHEME: auto}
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
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back

  - mem.alloc: {size: 1KiB}
    as: small
  - ucx.send: {conn: out, tag: 1, buffer: small, wait: true}

  - mem.alloc: {size: 4MiB}
    as: large
  - ucx.send: {conn: out, tag: 2, buffer: large}
    as: sending
  - sleep: 50ms
  - ucx.test: {request: sending}
    expect: {done: false}
  - mem.free: {buffer: large}
    error: busy

  - mem.alloc: {size: 4MiB}
    proc: peer
    as: got
  - ucx.recv: {conn: back, tag: 2, buffer: got}
  - ucx.wait: {request: sending}
    as: sent
  - assert: sent.elapsed_us >= 50000
  - compare: {actual: got, expected: large}
