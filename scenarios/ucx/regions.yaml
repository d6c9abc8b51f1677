name: ucx/regions
description: >-
  Shared memory and TCP check no bounds and no lifetimes, so runner does. A transfer that is
  refused moves nothing, and one that was never flushed lands before its region ends.
procs:
  target: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: target
    as: server
  - ucx.open:
    proc: target
    as: other
  - mem.alloc: {size: 64, fill: zero}
    proc: target
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
  - mem.free: {buffer: there}
    error: busy
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - ucx.connect: {from: client, to: other}
    as: astray
  - mem.alloc: {size: 64}
    as: sent

  - name: the second piece is one byte too long
    ucx.put:
      conn: out
      local: sent
      remote: region
      pieces: [{local: 0, remote: 0, size: 8}, {local: 0, remote: 57, size: 8}]
    error: invalid
  - ucx.put: {conn: astray, local: sent, remote: region}
    error: invalid
  - ucx.flush: {conn: out}
  - compare: {actual: there, expected: zero}

  - ucx.put: {conn: out, local: sent, remote: region, wait: false}
  - ucx.deregister: {region: region}
  - compare: {actual: there, expected: sent}
  - ucx.get: {conn: out, local: sent, remote: region}
    error: stale
  - mem.free: {buffer: there}
