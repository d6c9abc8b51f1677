name: nixl/late-register
description: NIXL refuses a region that was registered after the metadata was taken, until it is taken again.
labels: [nixl]
matrix:
  memory: [host, device]
vars: {size: 1MiB}
procs:
  peer: {}
steps:
  - include: {file: _link.yaml}
    proc: peer
  - mem.alloc: {size: $(size), memory: $(memory), fill: zero}
    proc: peer
    as: late
  - nixl.register: {agent: there, buffer: late}
    as: region
  - nixl.write: {peer: out, local: local, remote: region}
    error: invalid
  - compare: {actual: late, expected: zero}

  - nixl.connect: {from: here, to: there}
  - nixl.write: {peer: out, local: local, remote: region}
  - compare: {actual: late, expected: sent}
