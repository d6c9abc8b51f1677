name: nixl/lists
description: >-
  A list of buffers is one region, whose offsets run through them in order.
  A piece may cross from one buffer into the next, on either side, and the pieces may lie in a buffer.
labels: [nixl]
matrix:
  memory: [host, device]
procs:
  peer: {}
steps:
  - nixl.open:
    as: here
  - mem.alloc: {size: 3, memory: $(memory), fill: {values: [1, 2, 3]}}
    as: head
  - mem.alloc: {size: 5, memory: $(memory), fill: {values: [4, 5, 6, 7, 8]}}
    as: tail
  - nixl.register: {agent: here, buffer: [head, tail]}
    as: local
  - nixl.open:
    proc: peer
    as: there
  - each: {size: [2, 0, 5, 1]}
    mem.alloc: {size: $(size), memory: $(memory), fill: zero}
    proc: peer
    as: got
  - nixl.register: {agent: there, buffer: got}
    as: remote
    expect: {size: 8}
  - nixl.connect: {from: here, to: there}
    as: out

  - name: one piece crosses every boundary, and one notification follows it
    nixl.write: {peer: out, local: local, remote: remote, notify: done}
  - nixl.notified: {agent: there}
    expect: {text: done}
  - compare: {actual: "got[0]", expected: {values: [1, 2]}}
  - compare: {actual: "got[2]", expected: {values: [3, 4, 5, 6, 7]}}
  - compare: {actual: "got[3]", expected: {values: [8]}}

  - name: each row is a local offset, a remote offset and a size
    mem.alloc: {dtype: int64, shape: [3, 3], memory: $(memory), fill: {values: [1, 5, 3, 8, 8, 0, 6, 1, 2]}}
    as: rows
  - nixl.read: {peer: out, local: local, remote: remote, pieces: rows}
  - compare: {actual: head, expected: {values: [1, 6, 7]}}
  - compare: {actual: tail, expected: {values: [8, 5, 6, 2, 3]}}

  - name: every buffer is busy while the region lasts
    each: {buffer: $(got)}
    mem.free: {buffer: buffer}
    error: busy
  - nixl.write: {peer: out, local: local, remote: remote, wait: false}
  - nixl.deregister: {region: remote}
  - compare: {actual: "got[2]", expected: {values: [7, 8, 5, 6, 2]}}
  - compare: {actual: "got[3]", expected: {values: [3]}}
  - each: {buffer: $(got)}
    mem.free: {buffer: buffer}
