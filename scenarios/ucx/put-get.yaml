name: ucx/put-get
description: >-
  One process registers a buffer, and another writes and reads it with no step of
  the first: whole, in listed pieces, and by a stride. Nothing around the pieces changes.
matrix:
  memory: [host, device]
  size: [4KiB, 1MiB]
procs:
  target: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: target
    as: server
  - mem.alloc: {size: $(size), memory: $(memory)}
    proc: target
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out

  - mem.alloc: {size: $(size), memory: $(memory)}
    as: sent
  - ucx.put: {conn: out, local: sent, remote: region}
  - ucx.flush: {conn: out}
  - compare: {actual: there, expected: sent}

  - mem.fill: {buffer: there, fill: {ramp: 0}}
  - mem.alloc: {size: $(size), memory: $(memory)}
    as: got
  - ucx.get: {conn: out, local: got, remote: region, wait: false}
    as: reading
  - ucx.wait: {request: reading}
    expect: {length: $(size)}
  - compare: {actual: got, expected: {ramp: 0}}

  - mem.alloc: {size: 8, memory: $(memory), fill: {ramp: 100}}
    as: small
  - ucx.put:
      conn: out
      local: small
      remote: region
      pieces: [{local: 6, remote: 1, size: 2}, {local: 0, remote: 5, size: 1}]
  - ucx.flush: {conn: out}
  - mem.read: {buffer: there, count: 7}
    expect: {values: [0, 106, 107, 3, 4, 100, 6]}

  - ucx.get: {conn: out, local: small, remote: region, pieces: {count: 3, size: 2, local_stride: 3, remote_stride: 10}}
  - mem.read: {buffer: small}
    expect: {values: [0, 106, 102, 10, 11, 105, 20, 21]}
