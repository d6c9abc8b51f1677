name: ucx/lists
description: >-
  A list of buffers is one region, or one local side, whose offsets run through them in order.
  A piece may cross from one buffer into the next, on either side, and the pieces may lie in a buffer.
matrix:
  memory: [host, device]
procs:
  target: {}
steps:
  - ucx.require:
  - ucx.open:
    proc: target
    as: server
  - each: {size: [2, 0, 5, 1]}
    mem.alloc: {size: $(size), memory: $(memory), fill: zero}
    proc: target
    as: there
  - ucx.register: {manager: server, buffer: there}
    as: region
    expect: {size: 8}
  - ucx.open:
    as: client
  - ucx.connect: {from: client, to: server}
    as: out
  - mem.alloc: {size: 3, memory: $(memory), fill: {values: [1, 2, 3]}}
    as: head
  - mem.alloc: {size: 5, memory: $(memory), fill: {values: [4, 5, 6, 7, 8]}}
    as: tail

  - name: one piece crosses every boundary
    ucx.put: {conn: out, local: [head, tail], remote: region}
  - ucx.flush: {conn: out}
  - compare: {actual: "there[0]", expected: {values: [1, 2]}}
  - compare: {actual: "there[2]", expected: {values: [3, 4, 5, 6, 7]}}
  - compare: {actual: "there[3]", expected: {values: [8]}}

  - name: each row is a local offset, a remote offset and a size
    mem.alloc: {dtype: int64, shape: [3, 3], memory: $(memory), fill: {values: [1, 5, 3, 8, 8, 0, 6, 1, 2]}}
    as: rows
  - ucx.get: {conn: out, local: [head, tail], remote: region, pieces: rows}
  - compare: {actual: head, expected: {values: [1, 6, 7]}}
  - compare: {actual: tail, expected: {values: [8, 5, 6, 2, 3]}}

  - name: every buffer is busy while the region lasts
    each: {buffer: $(there)}
    mem.free: {buffer: buffer}
    error: busy
  - ucx.put: {conn: out, local: [tail, head], remote: region, wait: false}
  - ucx.deregister: {region: region}
  - compare: {actual: "there[2]", expected: {values: [6, 2, 3, 1, 6]}}
  - compare: {actual: "there[3]", expected: {values: [7]}}
  - each: {buffer: $(there)}
    mem.free: {buffer: buffer}
