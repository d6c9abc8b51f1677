name: field/ucx-close-flush
description: >-
  Symptom: the last message is lost when the sender closes straight after it.
  Right: a close by flush delivers small messages. It does not wait for a large one
  whose receive is not posted, so the sender must wait for that request first.
matrix:
  bootstrap: [socket, listener]
env: {UCX_TLS: ^sm, UCX_RNDV_THRESH: 8k, UCX_RNDV_SCHEME: auto}
procs:
  peer: {}
steps:
  - ucx.require: {bootstrap: $(bootstrap)}
  - ucx.open: {bootstrap: $(bootstrap)}
    proc: peer
    as: server
  - ucx.open: {bootstrap: $(bootstrap)}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.send: {conn: out, tag: 19, value: 1}
  - ucx.accept: {manager: server, tag: 19}
    as: back

  - mem.alloc: {size: 4MiB}
    as: sent
  - mem.alloc: {size: 4MiB}
    proc: peer
    as: got
  - ucx.send: {conn: out, tag: 1, buffer: sent}
    as: large
  - ucx.flush: {conn: out}
  - name: a flush is not enough for the large message
    ucx.test: {request: large}
    expect: {done: false}
  - ucx.recv: {conn: back, tag: 1, buffer: got, wait: false}
    as: receiving
  - ucx.wait: {request: large}

  - ucx.send: {conn: out, tag: 2, value: 7}
  - ucx.close: {conn: out, mode: flush}

  - ucx.wait: {request: receiving}
  - compare: {actual: got, expected: sent}
  - ucx.recv: {conn: back, tag: 2}
    expect: {value: 7}
