name: ucx/frozen-owner
description: >-
  A process is stopped while its peer reads its memory, by a get and by receiving its large message.
  Over TCP both wait for it. Over RDMA both end, since the adapter answers in its place.
env: {UCX_TLS: ^sm, UCX_RNDV_THRESH: 8k, UCX_RNDV_SCHEME: auto}
procs:
  owner: {}
steps:
  - ucx.require: {error_mode: peer}
  - ucx.open: {error_mode: peer}
    proc: owner
    as: server
  - ucx.open: {error_mode: peer}
    as: client
  - include: {file: _link.yaml, with: {client: client, server: server}}
    as: link
  - mem.alloc: {size: 1MiB, fill: {seed: 1}}
    proc: owner
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
  - mem.alloc: {size: 1MiB}
    as: read
  - mem.alloc: {size: 1MiB}
    as: received
  - ucx.send: {conn: link.back, tag: 1, buffer: there}
    as: sending
  - ucx.probe: {conn: link.out, tag: 1, wait: true}

  - proc.kill: {name: owner, signal: stop}
  - ucx.get: {conn: link.out, local: read, remote: region, wait: false}
    as: reading
  - ucx.recv: {conn: link.out, tag: 1, buffer: received, wait: false}
    as: receiving
  - ucx.info: {conn: link.out}
    as: info
  - if: info.transports[0] == "tcp"
    steps:
      - {ucx.wait: {request: reading}, timeout: 100ms, error: timeout}
      - {ucx.test: {request: receiving}, expect: {done: false}}
      - proc.kill: {name: owner, signal: cont}
  - ucx.wait: {request: reading}
  - ucx.wait: {request: receiving}
  - compare: {actual: read, expected: {seed: 1}}
  - compare: {actual: received, expected: {seed: 1}}

  - proc.kill: {name: owner, signal: cont}
  - ucx.wait: {request: sending}
