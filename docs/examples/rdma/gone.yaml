name: rdma/gone
description: >-
  A put over RDMA to a region that is gone. The adapter checks the key, but the key can outlive the
  region, and then the put succeeds. It needs --trust.
requires: [rdma]
matrix:
  event: [deregistered, cached, freed, killed]
env:
  UCX_TLS: ib
  UCX_RCACHE_ENABLE: '$(event == "deregistered" ? "n" : "y")'
procs:
  target: {}
steps:
  - ucx.open: {error_mode: peer}
    proc: target
    as: server
  - mem.alloc: {size: 1MiB, fill: zero}
    proc: target
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
  - ucx.open: {error_mode: peer}
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 1MiB}
    as: sent

  - name: the adapter refuses a deregistered key, and the whole connection fails
    if: event == "deregistered"
    steps:
      - ucx.deregister: {region: region, force: true}
      - {ucx.put: {conn: out, local: sent, remote: region}, error: [ok, peer_lost]}
      - {ucx.flush: {conn: out}, error: peer_lost}
      - {ucx.info: {conn: out}, expect: {failed: true}}
      - compare: {actual: there, expected: zero}

  - name: UCX's registration cache keeps the key valid, so the put lands
    if: event == "cached"
    steps:
      - ucx.deregister: {region: region, force: true}
      - ucx.put: {conn: out, local: sent, remote: region}
      - ucx.flush: {conn: out}
      - compare: {actual: there, expected: sent}

  - name: freed pages stay pinned while they are registered, so the put succeeds and the target lives
    if: event == "freed"
    steps:
      - mem.free: {buffer: there, force: true}
      - ucx.put: {conn: out, local: sent, remote: region}
      - ucx.flush: {conn: out}
      - {mem.alloc: {size: 8}, proc: target}

  - name: a dead process does not answer, and the adapter gives up after its retries
    if: event == "killed"
    steps:
      - proc.kill: {name: target}
      - {ucx.put: {conn: out, local: sent, remote: region}, timeout: 2m, error: [ok, peer_lost]}
      - {ucx.flush: {conn: out}, timeout: 2m, error: peer_lost}
