name: forced/deregistered
description: >-
  A remote key protects nothing over shared memory and TCP: a put after its region
  was deregistered succeeds, and lands. It needs --trust.
procs:
  target: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: target
    as: server
  - mem.alloc: {size: 4KiB}
    proc: target
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 4KiB}
    as: sent

  - ucx.deregister: {region: region, force: true}
  - ucx.put: {conn: out, local: sent, remote: region}
  - ucx.flush: {conn: out}
  - compare: {actual: there, expected: sent}
