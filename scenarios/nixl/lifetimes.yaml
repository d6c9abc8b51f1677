name: nixl/lifetimes
description: >-
  A registered buffer cannot be freed, a region that has ended is stale in every
  process, and a new one at the same address serves after the next connect.
labels: [nixl]
matrix:
  memory: [host, device]
vars: {size: 1MiB}
procs:
  peer: {}
steps:
  - include: {file: _link.yaml}
    proc: peer
  - mem.free: {buffer: got}
    error: busy
  - nixl.deregister: {region: remote}
  - nixl.write: {peer: out, local: local, remote: remote}
    error: stale
  - compare: {actual: got, expected: zero}
  - mem.free: {buffer: got}

  - repeat:
      times: 3
      steps:
        - mem.alloc: {size: $(size), memory: $(memory), fill: zero}
          proc: peer
          as: fresh
        - nixl.register: {agent: there, buffer: fresh}
          as: region
        - nixl.write: {peer: out, local: local, remote: region}
          name: the old key does not serve
          error: invalid
        - nixl.connect: {from: here, to: there}
        - nixl.write: {peer: out, local: local, remote: region}
        - compare: {actual: fresh, expected: sent}

  - nixl.close: {agent: here}
  - mem.free: {buffer: sent}
